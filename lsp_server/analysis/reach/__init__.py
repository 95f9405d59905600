"""What can happen on a function's paths: dead code, constants and None. Must not know untrusted input."""
