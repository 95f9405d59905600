"""What the engine is asked, and what it answers."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from lsp_server.contracts.grades import Basis, Exposure, Mode, Severity
from lsp_server.contracts.spans import PathStep, Span
from lsp_server.contracts.traces import StepKind

GapKind = Literal["syntax", "unreadable", "budget", "internal", "deadline"]
ACCESS_TYPES = ("missing_authentication", "missing_authorization", "idor", "csrf", "mass_assignment")
MOST_SOURCES = 20
MOST_SHARED_SOURCES = 3
"""Whose paths through one place are shown, without and with an assumption. More would reach no other sink."""


class TemplateFile(NamedTuple):
    """A user's template: the name that errors cite, and its TOML."""

    name: str
    text: str


class TrustedSource(NamedTuple):
    """Input that the workspace says is no attacker's."""

    source: str
    """As it is written in the code. `*` stands for any text."""
    paths: tuple[str, ...]
    why: str


class DeclaredGuard(NamedTuple):
    """A function or a class that the workspace says is a guard."""

    name: str
    """Dotted, or only its last parts. `*` stands for any text."""
    exposure: Exposure


class GuardInfo(NamedTuple):
    name: str
    span: Span
    """Where it is applied."""
    exposure: Exposure
    note: str = ""


class RouteKey(NamedTuple):
    """Tells a route from the others of its snapshot."""

    methods: tuple[str, ...]
    path: str | None
    handler: str


class RouteInfo(NamedTuple):
    key: RouteKey
    framework: str
    span: Span
    """The handler's `def` line, or the registration of a library's view."""
    exposure: Exposure
    guards: tuple[GuardInfo, ...] = ()


class Access(NamedTuple):
    """How requests get to a place."""

    routes: tuple[RouteKey, ...] = ()
    """The widest first."""
    exposure: Exposure | None = None
    """The widest of theirs, or `unknown` where another way in may be wider. None without a route."""


NO_ROUTE = Access()


@dataclass(frozen=True)
class Options:
    mode: Mode = Mode.DEEP
    only: tuple[str, ...] = ()
    """Template ids to report on. Empty means all that are on by default, and the user's own."""
    templates: tuple[TemplateFile, ...] = ()
    trust_sanitizers: bool = True
    """Whether the sanitizers in `templates` count."""
    source_roots: tuple[str, ...] = ()
    untrusted_local_input: bool = False
    untrusted_public_api: tuple[str, ...] = ()
    """Globs for the dotted names of the modules whose public functions anyone may call."""
    trusted_sources: tuple[TrustedSource, ...] = ()
    guards: tuple[DeclaredGuard, ...] = ()
    max_depth: int | None = None
    """The most calls that a path may descend through, where the mode's own budget is not wanted."""


@dataclass(frozen=True)
class Finding:
    """The engine's statement about one sink expression, with every path that reaches it."""

    type: str
    cwe: int | None
    severity: Severity
    basis: Basis
    span: Span
    symbol: str
    """The enclosing function or class, dotted from the top of its file; empty at module level."""
    sink_text: str
    """The expression at `span` without layout or comments."""
    ordinal: int
    """How many expressions with the same text come before it in `symbol`, reported or not."""
    message: str
    sink: str = ""
    """The library name of what is called, such as `sqlite3.Cursor.execute`, as far as it is known."""
    paths: tuple[tuple[PathStep, ...], ...] = ()
    """Best grounded first. Each runs from a source to `span`."""
    assumptions: tuple[str, ...] = ()
    broken_if: tuple[str, ...] = ()
    unknowns: tuple[str, ...] = ()
    counterevidence: tuple[str, ...] = ()
    refutation: str | None = None
    """The proof, where audit mode found every path infeasible."""
    trusted_because: str | None = None
    """Set where every path starts at a source that the workspace trusts."""
    assumed: tuple[str, ...] = ()
    """The kinds of assumption on the first path."""
    access: Access = NO_ROUTE
    grounds: tuple[PathStep, ...] = ()
    """Other places that support it, such as the routes that do make a check. They are no part of a path."""


@dataclass(frozen=True)
class Gap:
    """Something that was not analysed."""

    kind: GapKind
    file_path: str
    line: int
    reason: str


@dataclass(frozen=True)
class Report:
    findings: tuple[Finding, ...]
    gaps: tuple[Gap, ...]
    coverage: float
    """The share of functions analysed in full, times the share of the calls near input that were resolved."""
    files: int
    functions: int
    calls: int
    unresolved_calls: int
    solved: int
    """How many functions this run had to solve; the rest were known from the run before."""
    routes: tuple[RouteInfo, ...] = ()

    def without_access(self) -> "Report":
        findings = (replace(one, access=NO_ROUTE) for one in self.findings if one.type not in ACCESS_TYPES)
        return replace(self, findings=tuple(findings), routes=())


@dataclass(frozen=True)
class TemplateInfo:
    id: str
    title: str
    cwe: int | None
    severity: Severity
    follows_input: bool
    """Whether it is about untrusted input, so that a fact about the input can refute it."""
    yields_to: str = ""
    """The type whose sinks it shares."""
    impact: str = ""


@dataclass(frozen=True)
class Subject:
    """One sink expression, named as a `Finding` about it would be."""

    span: Span
    symbol: str
    sink_text: str
    ordinal: int


class SafeValue(NamedTuple):
    """A part of a text that a proof covers."""

    span: Span
    name: str
    """Of the variable that holds it, if one does."""
    description: str
    literals: tuple[object, ...] = ()
    """All that it can be, if it is a constant. These may be secrets."""


@dataclass(frozen=True)
class Examination:
    """What the engine can say about a place where someone else claims a fault."""

    sinks: tuple[Subject, ...] = ()
    """The sinks of that type at the place, or else those that the value built there reaches."""
    proof: str | None = None
    """Why no untrusted input can matter here or at any of `sinks`, on any path. Only this refutes."""
    assumptions: tuple[str, ...] = ()
    obstacle: str = ""
    """What stands in the way of a proof, where there is none."""
    values: tuple[SafeValue, ...] = ()


class SinkInfo(NamedTuple):
    """A dangerous operation, whether input reaches it or not."""

    type: str
    severity: Severity
    span: Span
    operation: str
    is_safe: bool
    grounds: str
    """The proof, or else what stands in the way of one."""
    is_guess: bool
    """It is known by a method's name alone."""


REMOTE_INPUT = "input from a request"
"""The note of such a source in a trace."""


class Step(NamedTuple):
    """Of a trace. It follows from the last step before it that is less deep."""

    kind: StepKind
    span: Span
    note: str
    """It names things, and quotes no code."""
    depth: int = 0
    is_limit: bool = False
    is_routine: bool = False
    """It is lost in Python's own library, which seldom gives input unasked."""
    library_name: str = ""
    """Where it ends at or passes a library's function: the full name, whatever the code imports it as."""


RelatedRole = Literal["validator", "schema", "model", "guard", "test"]


class Related(NamedTuple):
    """Code that a reader of some other code needs."""

    role: RelatedRole
    name: str
    """Its own. For a test, that of the function which it calls."""
    span: Span
    """Its definition, or the test's call."""
    needed_at: Span
