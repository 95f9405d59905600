"""The rows of a template or a library file. `docs/templates.md` describes them for users.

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
    call: Names = []
    assign: Names = []
    """An attribute that is assigned, or `name.[]` for an item of it."""
    argument: Argument = 0
    part: Literal["whole", "command", "arguments", "itself", "body", "markup"] = "whole"
    """command: a program and its arguments. arguments: the same, given one by one. itself: a mapping or
    its keys. body: text, not data that is sent as JSON. markup: stored values too."""
    place: str = ""
    """Where the whole argument stands, if not in the template's first place."""
    minor: str = ""
    """Why input does little harm here. The claim's severity is low."""
    hooks: list[str] = []
    """Methods through which it works. A subclass that has its own may refuse the input."""
    unless_only: list[str] = []
    """Methods of the result. It is no sink where the result is used for nothing else."""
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
    placement: Literal["html", "shell", "url", "path"] | None = None
    """The language of the text around the input, where that decides whether it is safe."""
    names: list[str] = []
    """Words that the template's own analysis looks for, such as the names of shells."""
    launchers: list[str] = []
    """Programs whose next argument is the program that they run."""
    remote_shells: list[str] = []
    """Programs that hand their arguments to a shell."""
    source: list[Source] = []
    sink: list[Sink] = []
    sanitizer: list[Sanitizer] = []
    flow: list[Flow] = []
    condition: list[Condition] = []
    pattern: list[Pattern] = []
    context: Sensitivity = field(default_factory=Sensitivity)


class Slot(Row):
    """Which arguments make the key, and which is the value, when an object is used as a container."""

    key: list[int] = []
    value: Argument | None = None


class Callback(Row):
    function: Argument = 0
    spread: Argument | None = None
    """A sequence that holds its arguments. Without it, they are the arguments that follow."""
    keywords: Argument | None = None
    bound_by: str = ""
    """With this keyword in one of its decorators, the function gets one more argument, in first place."""


class Rendering(Row):
    template: Argument = 0
    """A file's name, or an object that keeps one."""
    variables: Argument | None = None
    """A mapping. Keyword arguments are variables too."""
    escapes: bool | Literal["by_setting"] | tuple[str, ...] = True
    """A list gives the endings of the names of the templates that are escaped."""
    inline: bool = False
    """`template` is the text itself."""
    adds: dict[str, str] = {}
    """The variables that the framework adds, each with its type."""


class Model(Row):
    """What a library's function or attribute does with data."""

    call: Names = []
    attribute: Names = []
    type: str = ""
    """Of the result: a library name, "str", "self", "instance" of self, "result" for the call's own name,
    or "=text"."""
    flows: Argument = []
    """The arguments whose data is in the result."""
    verifies: bool = False
    """It raises unless the data's signature is good."""
    unless: list[Test] = []
    """Where `verifies` does not hold."""
    primitive: str = ""
    """A behaviour that the solver has built in."""
    never_returns: bool = False
    may_be_none: bool = False
    quotes_in_errors: Argument = []
    """The arguments that its exceptions repeat."""
    decodes: bool = False
    """It undoes escaping."""
    resolves_path: bool = False
    place: str = ""
    """The data is as harmless in the result as it would be in this place."""
    keeps: bool = False
    """The result remembers its receiver's settings and its own arguments, by position and keyword."""
    shared: bool = False
    """It is one object, which every function that handles a request reads and writes."""
    sets_page_global: tuple[Argument, str] | None = None
    """An argument that later pages can show, and the variable or function that gives it to them."""
    stores: Slot | None = None
    loads: Slot | None = None
    calls: Callback | None = None
    renders: Rendering | None = None
    escaping_argument: str = ""
    """The keyword that says whether its own pages, and all that are rendered "by_setting", are escaped."""


class Entry(Row):
    """How a framework calls the application."""

    name: str
    """The framework."""
    decorator: Names = []
    class_decorator: Names = []
    """The last name of a decorator that gives a class its route."""
    call: Names = []
    """A function that registers `handler` under `route`."""
    handler: Argument = 1
    route: Argument = 0
    base: Names = []
    methods: Names = []
    """Those of a class that derives from `base`."""
    hooks: list[str] = []
    """The methods of such a class that run before each handler, in order."""
    module: Names = []
    """By convention, the public functions of a module with this last name that take a `request`."""
    first_parameter: Names = []
    """Any function with a parameter of this name gets a `request` there."""
    imports: Names = []
    """A guess by name counts only in a file that imports one of these."""
    request: str = ""
    """The type of the first parameter."""
    declared_by: str = ""
    """The class's attribute that names a better type for it, where there is one."""
    skip: int = 0
    """How many leading parameters, after self and the request, are not input."""
    decodes_after_routing: bool = False
    """A route's part is matched before it is percent-decoded, so a `%` in it can stand for anything."""
    inputs: Literal["none", "all", "routed", "validated", "serializer", "resolver"] = "none"
    """routed: those that the route names. validated: the framework enforces their annotations.
    serializer (REST framework), resolver (Graphene): it enforces the fields that the class declares."""
    dependency: Names = []
    """A default or annotation with this call is filled from the function that it names."""
    returns: Literal["data", "html", "variables", "common_variables", "location"] = "data"
    html_with: Test | None = None
    """It returns HTML where this argument of its registration is, or derives from, one of these classes."""
    renders: Rendering | None = None
    """With "variables": `template` is an argument of the decorator, or else an attribute of the class."""
    unrouted_in: str = ""
    """In a file whose path has this word, a function that takes a request and is never used is a handler."""


class LibraryFile(Row):
    alias: dict[str, str] = {}
    source: list[Source] = []
    model: list[Model] = []
    entry: list[Entry] = []
    sanitizer: list[Sanitizer] = []
    """For every shipped template that follows input."""
    condition: list[Condition] = []
    records: Names = []
    """Base classes and decorators that make a constructor from annotated fields."""
    closed_types: Names = []
    """Annotations and route converters that admit no free text."""
