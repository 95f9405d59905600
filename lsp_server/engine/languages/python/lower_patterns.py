"""Lowers the patterns of a `match` statement to tests and assignments."""

from lsp_server.engine.ir import Op
from lsp_server.engine.ir.builder import Draft
from lsp_server.engine.languages.python import syntax
from lsp_server.engine.languages.python.lower_expressions import ExpressionLowering

# Their one positional pattern matches the subject itself (PEP 634, "Class Patterns").
_SELF_MATCHING = {
    "bool",
    "bytearray",
    "bytes",
    "dict",
    "float",
    "frozenset",
    "int",
    "list",
    "set",
    "str",
    "tuple",
}


def lower_pattern(code: ExpressionLowering, pattern: syntax.Node, subject: int, failed: Draft) -> None:
    """Carries on in the current block where `subject` matches."""

    def may_fail() -> None:
        code.require(code.emit(Op.UNKNOWN, pattern, (subject,), "matches"), pattern, failed)

    match pattern:
        case syntax.Capture():
            if pattern.pattern:
                lower_pattern(code, pattern.pattern, subject, failed)
            if pattern.name:
                code.bind(pattern.name.name, subject, pattern.name)
        case syntax.Starred():
            lower_pattern(code, pattern.value, subject, failed)
        case syntax.Alternatives():
            matched = Draft()
            for alternative in pattern.patterns[:-1]:
                following = Draft()
                lower_pattern(code, alternative, subject, following)
                code.jump(matched, alternative)
                code.start(following)
            lower_pattern(code, pattern.patterns[-1], subject, failed)
            code.jump(matched, pattern)
            code.start(matched)
        case syntax.SequencePattern():
            may_fail()
            for inner, element in zip(pattern.patterns, code.unpack(subject, pattern.patterns), strict=True):
                lower_pattern(code, inner, element, failed)
        case syntax.MappingPattern():
            may_fail()
            for key, inner in pattern.entries:
                lower_pattern(code, inner, code.emit(Op.ITEM, inner, (subject, code.value(key))), failed)
            if pattern.rest:
                rest = code.emit(Op.BUILD, pattern.rest, (subject,), "dict", labels=("**",))
                code.bind(pattern.rest.name, rest, pattern.rest)
        case syntax.ClassPattern():
            args = code.emit(Op.GLOBAL, pattern, (), "isinstance"), subject, code.value(pattern.kind)
            code.require(code.emit(Op.CALL, pattern, args, labels=("", "")), pattern, failed)
            matches_itself = isinstance(pattern.kind, syntax.Name) and pattern.kind.name in _SELF_MATCHING
            if pattern.patterns and not matches_itself:
                may_fail()  # An attribute can be missing.
            for position, (attribute, inner) in enumerate(pattern.patterns):
                if attribute:
                    part = code.emit(Op.ATTRIBUTE, inner, (subject,), attribute)
                else:
                    part = (
                        subject
                        if matches_itself
                        else code.emit(Op.UNKNOWN, inner, (subject,), "field", position)
                    )
                lower_pattern(code, inner, part, failed)
        case _:
            is_singleton = isinstance(pattern, syntax.Value) and isinstance(pattern.value, bool | None)
            operands = subject, code.value(pattern)
            code.require(
                code.emit(Op.COMPARE, pattern, operands, "is" if is_singleton else "=="), pattern, failed
            )
