"""Flask-RESTful's and Flask-RESTX's `RequestParser.add_argument(name, type=..., choices=...)`."""

from lsp_server.engine.models.rows import Argument

NAME_ARGUMENT: Argument = [0, "name"]
TYPE_KEYWORD = "type"
CHOICES_KEYWORD = "choices"
