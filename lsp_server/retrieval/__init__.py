"""Finding related code, by the symbol graph, by words and by meaning."""
