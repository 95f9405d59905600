"""The library functions whose results are known. Any other gives an unknown value."""

import re

from lsp_server.engine.ir import Op
from lsp_server.engine.refute.proofs import paths
from lsp_server.engine.refute.proofs.domain import (
    BOOLEAN,
    Contents,
    Hole,
    Integer,
    Known,
    Made,
    Mapping,
    Sequence,
    any_element,
    as_text,
    hole,
    infirm,
    is_integer,
    is_literal,
    is_string,
    options_of,
)
from lsp_server.engine.refute.proofs.text import concatenated, folded

_OF_ANY_ARGUMENT: dict[str, Known] = {
    "bool": BOOLEAN,
    "int": Integer(),
    "len": Integer(may_be_negative=False),
    # MarkupSafe's `escape` lets a `Markup` through, and `shlex.quote` an option, a path or cmd.exe's `&`.
    "html.escape": hole(Hole.HTML_ESCAPED),
    "django.utils.html.escape": hole(Hole.HTML_ESCAPED),
    "django.utils.html.conditional_escape": Made.MARKUP,
    "markupsafe.escape": Made.MARKUP,
}
_TRANSLATES = re.compile(r"(django\.utils\.translation|flask_babel|gettext)\.(lazy_)?gettext(_lazy)?")
_PROSE = re.compile(r"[\w\s.,:!?()-]*")


def result_of(name: str, given: list[Known], labels: tuple[str, ...]) -> Known | None:
    """None of these functions keeps or changes an argument."""
    if name == "urllib.request.Request" and labels[:1] == ("",):
        is_fixed = all(
            is_literal(value) or label == "method" for label, value in zip(labels[1:], given[1:], strict=True)
        )
        return Mapping("Request", (("url", given[0]),)) if is_fixed else None
    if name == "configparser.ConfigParser" and not given:
        return Mapping("ConfigParser", ())
    if name == "pickle.dumps":
        return Made.PICKLE
    if path := paths.result_of(name, given, labels):
        return path
    if any(labels) or not given:
        return None
    if constant := folded(Op.CALL, name, given):
        # Windows joins a path in another way, so the result decides no branch.
        return infirm(constant) if name == "os.path.join" else constant
    if name in ("abs", "min", "max") and all(map(is_integer, given)):
        return Integer()
    return _of_one(name, given[0]) if len(given) == 1 else None


def _of_one(name: str, value: Known) -> Known | None:
    if name == "str":
        return concatenated([value])
    if name == "sqlalchemy.text" and is_string(value):
        return as_text(value)
    if _TRANSLATES.fullmatch(name) and is_string(value) and (messages := options_of(value)):
        return hole(Hole.TRANSLATION) if all(_PROSE.fullmatch(str(one.value)) for one in messages) else None
    if name in ("frozenset", "tuple", "list", "sorted") and isinstance(value, Contents):
        return Sequence("list" if name == "sorted" else name, (), any_element(value))
    return _OF_ANY_ARGUMENT.get(name)
