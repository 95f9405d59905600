"""Python's values and operators as Z3 terms. Whatever is not modelled may come out any way at all."""

from typing import Any, NamedTuple

import z3  # type: ignore[import-untyped]

from lsp_server.engine import ir

Formula = Any
NONE, BOOL, INT, FLOAT, STR, OTHER = range(6)
"""The kinds of value. NaN is OTHER, which like it equals no literal and is neither less nor more than one."""
_LAST_CHARACTER = "\U0002ffff"  # Z3 has no others.


class Symbolic(NamedTuple):
    kind: Formula
    whole: Formula
    fraction: Formula
    """What a FLOAT has beyond `whole`."""
    text: Formula


class Terms:
    def __init__(self) -> None:
        # With a context of its own, a query's outcome does not depend on those before it.
        self.context = z3.Context()
        self.axioms: list[Formula] = []
        self.true, self.false = z3.BoolVal(True, self.context), z3.BoolVal(False, self.context)
        self._blank = Symbolic(
            self._int(NONE), self._int(0), z3.RealVal(0, self.context), z3.StringVal("", self.context)
        )

    def _int(self, number: int) -> Formula:
        return z3.IntVal(number, self.context)

    def either_way(self) -> Formula:
        return z3.FreshBool(ctx=self.context)

    def any_of(self, formulas: list[Formula]) -> Formula:
        return z3.Or(self.false, *formulas)

    def anything(self) -> Symbolic:
        value = Symbolic(*(z3.FreshConst(part.sort()) for part in self._blank))
        self.axioms += (
            z3.And(value.kind >= NONE, value.kind <= OTHER, value.fraction >= 0, value.fraction < 1),
            z3.Implies(value.kind != FLOAT, value.fraction == 0),
            z3.Implies(value.kind == BOOL, z3.Or(value.whole == 0, value.whole == 1)),
        )
        return value

    def of_kind(self, kind: int) -> Symbolic:
        value = self.anything()
        self.axioms.append(value.kind == kind)
        return value

    def boolean(self, truth: Formula) -> Symbolic:
        return self._blank._replace(kind=self._int(BOOL), whole=z3.If(truth, self._int(1), self._int(0)))

    def integer(self, whole: Formula) -> Symbolic:
        return self._blank._replace(kind=self._int(INT), whole=whole)

    def string(self, text: Formula) -> Symbolic:
        return self._blank._replace(kind=self._int(STR), text=text)

    def constant(self, value: ir.Constant) -> Symbolic:
        if value is None:
            return self._blank
        if isinstance(value, int):
            return self._blank._replace(
                kind=self._int(BOOL if isinstance(value, bool) else INT), whole=self._int(int(value))
            )
        if isinstance(value, float) and abs(value) < 2**63:
            numerator, denominator = value.as_integer_ratio()
            whole, rest = divmod(numerator, denominator)
            return Symbolic(
                self._int(FLOAT),
                self._int(whole),
                z3.RatVal(rest, denominator, self.context),
                self._blank.text,
            )
        if isinstance(value, str) and max(value, default="") <= _LAST_CHARACTER:
            return self.string(z3.StringVal(value.replace("\\", "\\u{5c}"), self.context))
        return self.anything()

    def choose(self, condition: Formula, one: Symbolic, other: Symbolic) -> Symbolic:
        return Symbolic(*(z3.If(condition, a, b) for a, b in zip(one, other, strict=True)))

    def truth(self, value: Symbolic, if_other: Formula) -> Formula:
        is_nonzero = z3.And(is_number(value), z3.Or(value.whole != 0, value.fraction != 0))
        return z3.Or(
            is_nonzero,
            z3.And(value.kind == STR, value.text != self._blank.text),
            z3.And(value.kind == OTHER, if_other),
        )

    def equal(self, left: Symbolic, right: Symbolic) -> Formula:
        return z3.Or(
            z3.And(
                is_number(left), is_number(right), left.whole == right.whole, left.fraction == right.fraction
            ),
            z3.And(both(STR, left, right), left.text == right.text),
            both(NONE, left, right),
            z3.And(both(OTHER, left, right), self.either_way()),
        )

    def identical(self, left: Symbolic, right: Symbolic) -> Formula:
        is_singleton = z3.Or(left.kind == NONE, left.kind == BOOL)
        return z3.And(
            left.kind == right.kind, self.equal(left, right), z3.Or(is_singleton, self.either_way())
        )

    def less(self, left: Symbolic, right: Symbolic, *, or_equal: bool) -> Formula:
        in_fraction = left.fraction <= right.fraction if or_equal else left.fraction < right.fraction
        numerically = z3.Or(left.whole < right.whole, z3.And(left.whole == right.whole, in_fraction))
        is_unmodelled = z3.Or(both(STR, left, right), both(OTHER, left, right))
        return z3.Or(
            z3.And(is_number(left), is_number(right), numerically), z3.And(is_unmodelled, self.either_way())
        )

    def contains(self, container: Symbolic, item: Symbolic) -> Formula:
        return z3.If(both(STR, container, item), z3.Contains(container.text, item.text), self.either_way())

    def length(self, value: Symbolic) -> Symbolic:
        other = self.of_kind(INT).whole
        self.axioms.append(other >= 0)
        return self.integer(z3.If(value.kind == STR, z3.Length(value.text), other))

    def affixed(self, method: str, value: Symbolic, affix: Symbolic) -> Symbolic:
        test = z3.PrefixOf if method == "startswith" else z3.SuffixOf
        return self.choose(
            both(STR, value, affix), self.boolean(test(affix.text, value.text)), self.anything()
        )

    def readable(self, value: Symbolic) -> list[Formula]:
        """Ever weaker ways for its text to be pleasant."""
        ranges = [z3.Range(first, last, self.context) for first, last in ("az", " ~")]
        return [value.text == self.constant("x").text, *(z3.InRe(value.text, z3.Plus(one)) for one in ranges)]

    def arithmetic(self, operator: str, left: Symbolic, right: Symbolic) -> Symbolic:
        """Floats round, so only integers are worked out."""
        result, a, b = self.anything(), left.whole, right.whole
        if operator == "+":
            result = self.choose(
                both(STR, left, right), self.string(z3.Concat(left.text, right.text)), result
            )
        whole = {"+": a + b, "-": a - b, "*": a * b, "//": a / b, "%": a % b}.get(operator)
        if whole is None:
            return result
        return self.choose(self.is_exact(operator, left, right), self.integer(whole), result)

    def is_exact(self, operator: str, left: Symbolic, right: Symbolic) -> Formula:
        if operator in ("//", "%"):
            return z3.And(both(INT, left, right), right.whole > 0)  # Z3 rounds as Python does only then.
        return both(INT, left, right) if operator in ("+", "-", "*") else self.false


def is_number(value: Symbolic) -> Formula:
    return z3.And(value.kind >= BOOL, value.kind <= FLOAT)


def both(kind: int, left: Symbolic, right: Symbolic) -> Formula:
    return z3.And(left.kind == kind, right.kind == kind)


def spelt(model: Any, value: Symbolic) -> str | None:
    """As Python would write it. None for an object of another kind."""
    kind, whole, fraction, text = (model.eval(part, model_completion=True) for part in value)
    if kind.as_long() == STR:
        length = model.eval(z3.Length(text)).as_long()
        return repr(
            "".join(chr(z3.simplify(z3.StrToCode(text.at(n))).as_long()) for n in range(min(length, 200)))
        )
    number = whole.as_long()
    return {
        NONE: "None",
        BOOL: repr(bool(number)),
        INT: repr(number),
        FLOAT: repr(float(number + fraction.as_fraction())),
    }.get(kind.as_long())
