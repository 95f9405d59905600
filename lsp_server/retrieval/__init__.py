"""Finding related code, by the symbol graph, by words and by meaning. Knows no spec, pin or front end."""
