"""What else a literal under a secret's name may be."""

import re

from lsp_server.engine.ir import Op
from lsp_server.engine.models.rows import Lookalikes
from lsp_server.engine.resolve.code import Code
from lsp_server.redaction.names import words_of

_PLAIN_WORDS = re.compile(r"[A-Za-z]{1,16}(?:[ _-][A-Za-z]{1,16})*")


def other_meaning(code: Code, use: int, name: str, value: str, words: Lookalikes) -> str:
    """`use` is the instruction that gives the literal this name. Empty if it has no other meaning."""
    if not _PLAIN_WORDS.fullmatch(value):
        return ""
    one = code.instructions[use]
    # What a caller has typed is a parameter or an item, and to compare that with a word is a back door.
    is_stored_state = one.op is Op.COMPARE and code.instructions[one.args[0]].op is Op.ATTRIBUTE
    is_marker = value.lower() in words.markers
    if (is_marker or value.isupper()) if is_stored_state else (is_marker and one.op is not Op.COMPARE):
        return "a marker"
    if _ends_in(name, words.issued) and any(f"_{word}_" in words_of(value) for word in words.placeholders):
        return "a placeholder"
    if one.op in (Op.BUILD, Op.STORE_ITEM) and _describes_fields(code, use, value, words):
        return "a field's label"
    return ""


def _describes_fields(code: Code, use: int, value: str, words: Lookalikes) -> bool:
    """Whether the table is named so, or is no account and gives the same word to two other keys."""
    instructions = code.instructions
    table = use if instructions[use].op is Op.BUILD else instructions[use].args[0]
    if _ends_in(code.variable_name(table) or instructions[table].name, words.label_tables):
        return True
    pairs = [one.args[1:] for one in instructions if one.op is Op.STORE_ITEM and one.args[0] == table]
    if (display := instructions[table]).op is Op.BUILD and not display.labels:
        pairs += zip(display.args[::2], display.args[1::2], strict=False)
    entries = {str(instructions[key].value): instructions[item].value for key, item in pairs}
    is_account = any(_ends_in(key, words.account_keys) for key in entries)
    return not is_account and [*entries.values()].count(value) > 2


def _ends_in(name: str, endings: list[str]) -> bool:
    return words_of(name).endswith(tuple(f"_{ending}_" for ending in endings))
