"""Each operation once: a request, a result and a few calls. Must not know any protocol or terminal."""
