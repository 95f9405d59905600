"""The names by which a class body ties its class to a database."""

from collections.abc import Iterator

from lsp_server.engine.ir import Function, Op

_TABLE_NAMES = ("__tablename__", "db_table", "table_name")
_REVERSE_NAMES = ("related_name", "backref")


def table_key(name: str) -> str:
    """The same for a class and for the table that a mapper names after it."""
    return name.lower().replace("_", "").removesuffix("s")


def declared_tables(body: Function) -> Iterator[str]:
    code = body.instructions
    bound = (code[one.args[0]].value for one in code if one.op is Op.BIND and one.name in _TABLE_NAMES)
    return (name for name in bound if isinstance(name, str))


def reverse_relations(body: Function) -> Iterator[str]:
    """The attributes that its relations add to the classes which they refer to."""
    code = body.instructions
    for call in code:
        for label, index in zip(call.labels, call.args[1:], strict=False):
            if label in _REVERSE_NAMES:
                given = code[index]
                # As in `backref=backref("notes", lazy=True)`.
                given = code[given.args[1]] if given.args[1:] else given
                yield from [given.value] if isinstance(given.value, str) else ()
