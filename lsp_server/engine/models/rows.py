"""The rows of a template. `docs/templates.md` describes them for users.

A name is dotted, as it would be imported. `{a,b}` lists alternatives and `*` matches anything. In
a shipped row, a name that starts with `*.` is a guess by method name for a receiver of unknown type.
"""

from typing import Literal

from msgspec import Struct, field

from lsp_server.contracts.grades import Severity

Names = str | list[str]
Argument = int | str | list[int | str]
"""A position that does not count self, a keyword, "self", "*" for all, or a list of such."""
Trust = Literal["remote", "local", "stored"]
Language = Literal["html", "shell", "url", "path", "options", "field", "extension", "log"]
Part = Literal[
    "whole", "command", "arguments", "itself", "body", "markup", "keywords", "messages", "record", "file name"
]


class Row(Struct, forbid_unknown_fields=True, kw_only=True):
    pass


class Test(Row):
    """Holds when an argument, or a setting of that object, is one of the values or library names."""

    argument: Argument = "self"
    setting: Names = []
    values: list[bool | int | str] = field(default=[], name="is")
    like: list[str] = []
    """Globs for a text that is partly known."""
    untrusted: bool = False
    """It holds when the argument is itself input."""
    absent: bool = False
    """Whether it holds when the argument or setting is not given."""


class Guarantee(Row):
    """What is known of a text. A sanitizer or a condition that states nothing clears its whole template."""

    only: str = ""
    """The ASCII characters that it can have, as the inside of a regular expression's `[...]`."""
    without: str = ""
    """Characters that it cannot have."""
    shapes: list[str] = []
    """Forms that a need may ask for by name, such as "shell word"."""
    partial: bool = False
    """It holds for all but unusual input, so the claim stays as `heuristic`."""

    @property
    def has_guarantee(self) -> bool:
        return bool(self.only or self.without or self.shapes)


class Need(Row):
    """What keeps input harmless in one place of a sink's text."""

    place: str = ""
    without: list[str] = []
    """Sets of characters. It is enough that the input has none of any one set."""
    shapes: list[str] = []
    nearly_without: list[str] = []
    """As `without`, for sets that stop all but unusual attacks. The claim stays as `heuristic`."""
    final: bool = False
    """Text that is put around the result cannot make the input harmful again."""


class Source(Guarantee):
    call: Names = []
    attribute: Names = []
    parameter: Names = []
    trust: Trust = "remote"
    harmless: list[str] = []
    """The templates for which it is no source."""
    fixed_by_route: bool = False
    """In a handler whose routes have no variable part, this is no input."""
    routed: bool = False
    """It maps the names in a handler's route to their text, which the route's converters narrow."""
    closed_parts: list[str] = []
    """The keys and attributes inside it that the server fills, or that hold a number."""
    structured: bool = False
    """It may be a mapping or a list where text is expected, as JSON may."""
    assumes: str = ""
    """What must hold for it to be input. It makes a claim `inferred` at best."""


class Sink(Row):
    type: str = ""
    """In a library file, the claim type."""
    call: Names = []
    assign: Names = []
    """An attribute that is assigned, or `name.[]` for an item of it."""
    argument: Argument = 0
    part: Part = "whole"
    """command: a program and its arguments. arguments: the same, given one by one. itself: a mapping or
    its keys. body: text, not data that is sent as JSON. markup: stored values too. keywords: the names
    in a `**` argument. messages: those of a conversation that instruct the model. record: a log's message,
    with the arguments that follow it. file name: a path, graded by its folder."""
    runs: str = ""
    """The words that a wrapper puts before the arguments. `{method}` is the last part of the name that is
    called, and `{name}` is all that follows the package."""
    style: Literal["percent", "braces"] = "percent"
    """How a record's message places its arguments."""
    receiver: list[str] = []
    """For a guess by name: globs, in lower case, of which the receiver's written name must fit one."""
    place: str = ""
    """Where the whole argument stands, if not in the template's first place."""
    minor: str = ""
    """Why input does little harm here. The claim's severity is low."""
    hooks: list[str] = []
    """Methods through which it works. A subclass that has its own may refuse the input."""
    unless_only: list[str] = []
    """Methods of the result. It is no sink where the result is used for nothing else."""
    needs_use: bool = False
    """It is no sink where its result is dropped."""
    needs_text: bool = False
    """What a call that was not followed made of the input does not count."""
    key: str = ""
    """Of a mapping, only the item with this key, in any case."""
    like: list[str] = []
    """For a name that says little: globs, in lower case, of which the text that is built must fit one."""
    when: list[Test] = []
    unless: list[Test] = []
    assumes: str = ""
    """What must hold besides, and cannot be seen. It makes a claim `inferred` at best."""


class Executable(Row):
    """How a program reads its arguments. Options are written in one text, with spaces between them."""

    name: Names
    """Without its folder. It may end in a subcommand, as `docker exec` does."""
    flags: str = ""
    """The options that take no value. Any other is taken to have the next word as its value."""
    valued: str | None = None
    """The reverse, where that list is the shorter one."""
    is_harmful: bool = False
    """Some option of it runs code or writes a file."""
    ignores_end: bool = False
    """`--` does not end its options."""
    bundles: bool = False
    """Its first argument holds options even without a dash, as in `tar czf`."""
    runs_after: int | None = None
    """After its options and so many operands comes the command that it runs."""
    scripts: str = ""
    """The options whose value is a script."""
    joins: bool = False
    """It joins the words of that command or script into a line for a shell."""


class Sanitizer(Guarantee, kw_only=True):
    call: Names
    unless: list[Test] = []
    keeps: Argument = []
    """An argument that lists characters which are left as they are."""
    keeps_by_default: str = ""
    trusts: Argument = []
    """The arguments that reach the result unchecked."""


class Flow(Row):
    call: Names
    origin: Argument = field(default="*", name="from")
    target: int | str = field(default="return", name="to")


class Condition(Guarantee, kw_only=True):
    """A check that makes its argument safe where it gives `safe_when`, or returns without raising."""

    call: Names
    argument: Argument = 0
    safe_when: bool | Literal["returns"] = True
    needs_resolved_path: bool = False
    unless: list[Test] = []


class Pattern(Row):
    """A fault that needs no input."""

    message: str
    type: str = ""
    """In a library file, the claim type."""
    call: Names = []
    assign: Names = []
    key: str = ""
    """With `assign`, the constant key of the item."""
    when: list[Test] = []
    unless: list[Test] = []
    severity: Severity | None = None
    """Where it is not the template's."""


class SecretArgument(Row):
    call: Names
    role: str
    """What the argument is, as a claim says it: "the key"."""
    argument: Argument = 0


class SecurityUse(Row):
    """What makes a pattern's value matter. Without such a use, its claim has low severity."""

    of: Literal["hash", "random"]
    names: Names
    """How the names of secrets end. A leading `*` allows more letters in the same word."""
    other_purposes: Names = []
    """A name with one of these words is no secret's."""
    passwords: Names = []
    """How the names of data end that must not be hashed so, whatever it is mixed with."""
    keys: Names = []
    """The same for data that counts only where it is hashed alone."""
    sink: list[SecretArgument] = []


class Lookalikes(Row):
    """Words by which a literal under a secret's name is something else."""

    markers: list[str] = []
    """Values that say how an account signs in."""
    placeholders: list[str] = []
    """Words in a value that stands in for a credential which a service issues."""
    issued: list[str] = []
    """How the names of such credentials end."""
    label_tables: list[str] = []
    """How the names of tables end that describe fields."""
    account_keys: list[str] = []
    """The keys by which a table holds an account."""


class Sensitivity(Row):
    depth: int | None = None
    """The most calls that a path may descend through."""
    field_sensitive: bool = True


class Template(Row):
    id: str
    title: str = ""
    cwe: int | None = None
    severity: Severity = Severity.MEDIUM
    description: str = ""
    impact: str = ""
    """What an attacker gains, for a reader who does not write code."""
    bad: str = ""
    good: str = ""
    assumes: list[str] = []
    broken_if: list[str] = []
    """For the proof obligation of each claim."""
    use: SecurityUse | None = None
    lookalikes: Lookalikes = field(default_factory=Lookalikes)
    on_request: bool = False
    """Reported only when asked for by name."""
    need: list[Need] = []
    """The first is for input whose place the text around it does not tell."""
    configurable: bool = False
    """Choosing such a value is what settings are for, so input that is kept as a setting has low severity."""
    destination_tests: list[str] = []
    """A test that reads one of these attributes ("*" for any) is likely to check where the input leads."""
    blocklist: list[str] = []
    """What a check that tries to exclude an attack looks for."""
    deciding_parts: list[str] = []
    """The parts of a value, such as a URL's host, whose check makes the whole safe."""
    placement: Language | None = None
    """The language of the text around the input, where that decides whether it is safe."""
    names: list[str] = []
    """Words that the template's own analysis looks for, such as the names of shells."""
    analysis: Literal["taint", "incidental", "disclosure"] = "taint"
    """incidental: its sinks are everyday calls, so a row for one changes nothing else that is known of it.
    disclosure: a check follows its own sources, and the solver knows nothing of it."""
    needs_firm_input: bool = False
    """Local input does not count, nor does input whose path has an assumption that is mostly wrong."""
    needs_direct_input: bool = False
    """Nor does input that was stored on the way, or whose path is `heuristic`."""
    only_from: Names = []
    not_from: Names = []
    """Globs that choose among the built-in sources."""
    yields_to: str = ""
    """Where one source gives a claim of that type at the same sink, it gives none of this type."""
    other_names: list[str] = []
    """Words that undo what one of `names` suggests."""
    program: list[Executable] = []
    source: list[Source] = []
    sink: list[Sink] = []
    sanitizer: list[Sanitizer] = []
    flow: list[Flow] = []
    condition: list[Condition] = []
    pattern: list[Pattern] = []
    context: Sensitivity = field(default_factory=Sensitivity)
