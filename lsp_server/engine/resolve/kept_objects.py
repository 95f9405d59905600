"""The tables in which a framework lets an application keep objects of its own."""

from collections.abc import Iterator

from lsp_server.engine.ir import Instruction, Op

TABLES = frozenset(("config", "extensions", "settings", "app"))


def kept_items(code: list[Instruction]) -> Iterator[tuple[str, int]]:
    """The key and the value of each assignment such as `app.config["API"] = Api()`."""
    for one in code:
        if one.op is Op.STORE_ITEM and code[one.args[0]].name in TABLES:
            key, value = code[one.args[1]].value, one.args[2]
            if isinstance(key, str) and code[value].op is not Op.CONSTANT:
                yield key, value
