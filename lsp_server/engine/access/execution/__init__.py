"""Abstract execution of a function for an anonymous caller, a user and an administrator at once."""
