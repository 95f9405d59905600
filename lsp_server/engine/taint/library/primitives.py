"""Library behaviour that rows cannot spell out. A row chooses one by its name here."""

from collections.abc import Callable, Hashable

from lsp_server.engine.frameworks.flask_restful import CHOICES_KEYWORD, NAME_ARGUMENT, TYPE_KEYWORD
from lsp_server.engine.ir import Op, folding
from lsp_server.engine.resolve.symbols import Class, Lib
from lsp_server.engine.taint.domain.arguments import Arguments
from lsp_server.engine.taint.domain.checks import all_checks, checked
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.heap import DICT, FUNCTION, LIST, PARTIAL, SET, TUPLE, HeapObject
from lsp_server.engine.taint.domain.results import Need
from lsp_server.engine.taint.domain.status import Mark
from lsp_server.engine.taint.domain.taint import lacking, restated
from lsp_server.engine.taint.domain.values import (
    ANY_TEXT,
    NOTHING,
    UNKNOWN,
    Value,
    constant,
    join,
    join_all,
    negated,
    only_string,
)
from lsp_server.engine.taint.library import (
    files,
    members,
    named_tuples,
    pages,
    reflection,
    regexes,
    sanitizers,
    signatures,
    sinks,
    urls,
)
from lsp_server.engine.taint.python import (
    constant_folding,
    container_methods,
    containers,
    establishing,
    guards,
    objects,
    splitting,
    strings,
    type_tests,
)


def _same(frame: Frame, name: str, arguments: Arguments) -> Value:
    return arguments.first()


def _last(frame: Frame, name: str, arguments: Arguments) -> Value:
    return arguments.positional[-1] if arguments.positional else UNKNOWN


def _copy(frame: Frame, name: str, arguments: Arguments) -> Value:
    value = containers.copy(frame, arguments.first())
    for key, changed in arguments.keywords.items():
        objects.write(frame, value, [key], changed)
    return value


def _text(frame: Frame, name: str, arguments: Arguments) -> Value:
    if not arguments.values():
        return constant("")
    if name in ("repr", "ascii", "format"):
        specification = only_string(arguments.get(1) or constant(""))
        return strings.formatted(frame, arguments.first(), specification, "" if name == "format" else "r")
    return strings.as_text(frame, arguments.first())


def _number(frame: Frame, name: str, arguments: Arguments) -> Value:
    if name in folding.NUMERIC_FUNCTIONS and len(arguments.positional) == 1:
        return constant_folding.fold(frame, Op.UNARY, name, arguments.first()) or UNKNOWN
    return UNKNOWN


def _truth(frame: Frame, name: str, arguments: Arguments) -> Value:
    return negated(negated(arguments.first()))


def _length(frame: Frame, name: str, arguments: Arguments) -> Value:
    elements = objects.known_elements(frame, value := arguments.first())
    if elements is not None and frame.pointees(value)[0].kind != SET and not frame.pointees(value)[0].many:
        frame.computed.add((length := constant(len(elements))).atoms[0])
        return length
    return constant_folding.fold(frame, Op.CALL, "len", value) or UNKNOWN


def _sequence(frame: Frame, name: str, arguments: Arguments) -> Value:
    kind = TUPLE if name == "tuple" else SET if name.endswith("set") else LIST
    return containers.build(frame, kind, arguments.positional[:1], ("*",) * len(arguments.positional[:1]))


def _reordered(frame: Frame, name: str, arguments: Arguments) -> Value:
    """Some of the elements of its iterables, in any order."""
    iterables = [value for value in arguments.positional if not objects.is_function(frame, value)]
    element = join_all(
        [containers.element(frame, value) for value in iterables[name == "filter" and len(iterables) > 1 :]]
    )
    for function in [value for value in arguments.values() if objects.is_function(frame, value)]:
        frame.call(function, Arguments([element]))
    if name == "filter" and len(arguments.positional) == 2:
        test = frame.call(arguments.positional[0], Arguments([element])) or UNKNOWN
        passed = checked(element.taints, all_checks({}, test.if_true), frame.library.everything)
        element = Value(element.atoms, passed)
    return objects.collection(frame, element)


def _element(frame: Frame, name: str, arguments: Arguments) -> Value:
    if name in ("min", "max") and len(arguments.positional) > 1:
        return join_all(arguments.positional)
    return join_all(
        [containers.element(frame, arguments.first()), *arguments.positional[1:], *arguments.pick("default")]
    )


def _zip(frame: Frame, name: str, arguments: Arguments) -> Value:
    if name == "enumerate":
        return objects.collection(
            frame, objects.sequence(frame, (UNKNOWN, containers.element(frame, arguments.first())))
        )
    rows = [objects.known_elements(frame, one) for one in arguments.values()]
    is_spread = "*" in frame.body.instructions[frame.index].labels
    if name == "zip" and is_spread and all(rows) and len(widths := {len(row or ()) for row in rows}) == 1:
        # As in `names, values = zip(*pairs)`, which keeps the columns apart.
        columns = [join_all([row[n] for row in rows if row]) for n in range(widths.pop())]
        return objects.sequence(frame, [objects.collection(frame, one) for one in columns], LIST)
    if arguments.more:
        return objects.collection(frame, objects.collection(frame, containers.element(frame, arguments.more)))
    return objects.collection(
        frame, objects.sequence(frame, [containers.element(frame, one) for one in arguments.positional])
    )


def _tuple_of_arguments(frame: Frame, name: str, arguments: Arguments) -> Value:
    if arguments.more:
        return objects.collection(frame, join_all(arguments.values()))
    return objects.sequence(frame, arguments.positional, LIST)


def _map(frame: Frame, name: str, arguments: Arguments) -> Value:
    elements = [containers.element(frame, value) for value in arguments.positional[1:]]
    return objects.collection(frame, frame.call(arguments.first(), Arguments(elements)) or UNKNOWN)


def _reduce(frame: Frame, name: str, arguments: Arguments) -> Value:
    element = containers.element(frame, arguments.get(1) or UNKNOWN)
    start = join(element, arguments.get(2) or NOTHING)
    return join(start, frame.call(arguments.first(), Arguments([start, element])) or UNKNOWN)


def _mapping(frame: Frame, name: str, arguments: Arguments) -> Value:
    result = frame.new(HeapObject(DICT, {}))
    sources = arguments.positional[name.endswith("defaultdict") :]
    for given in [
        *[Arguments([one]) for one in sources],
        Arguments([], arguments.keywords, None, arguments.more_keywords),
    ]:
        container_methods.call_method(frame, result, "update", given)
    if name.endswith("defaultdict"):
        objects.havoc(frame, result, 1)
    return result


def _quantifier(frame: Frame, name: str, arguments: Arguments) -> Value:
    element = containers.element(frame, arguments.first())
    if name == "all":
        return guards.outcome(if_true=establishing.of_every_element(element.if_true))
    return guards.outcome(element.if_true, establishing.of_every_element(element.if_false))


def _partial(frame: Frame, name: str, arguments: Arguments) -> Value:
    fields: dict[Hashable, Value] = dict([*enumerate(arguments.positional[1:]), *arguments.keywords.items()])
    return frame.new(
        HeapObject(PARTIAL, fields | {FUNCTION: arguments.first()}, length=len(arguments.positional[1:]))
    )


def _validated(frame: Frame, name: str, arguments: Arguments) -> Value | None:
    """A record made from a mapping, or from its text."""
    data = containers.as_mapping(frame, arguments.first())
    keywords = {key: value for key, value in data.fields.items() if isinstance(key, str)}
    made = Arguments([], keywords, None, data.rest if data.rest.atoms else None)
    owners = tuple(atom for atom in (arguments.receiver or UNKNOWN).atoms if isinstance(atom, Class))
    return (
        frame.call(Value(owners), made)
        if owners
        else Value(UNKNOWN.atoms, frame.deep_taints(arguments.first()))
    )


def _declare_safe(frame: Frame, name: str, arguments: Arguments) -> Value:
    return Value(UNKNOWN.atoms, restated(frame.deep_taints(arguments.first()), marks=Mark.DECLARED_SAFE))


def _substitute(frame: Frame, name: str, arguments: Arguments) -> Value:
    """`string.Template`: the text before its first placeholder is known."""
    kept = join_all([obj.fields.get(0, UNKNOWN) for obj in frame.pointees(arguments.receiver or UNKNOWN)])
    start = (only_string(kept) or "").partition("$")[0]
    return strings.concatenate(
        frame,
        [constant(start), Value(UNKNOWN.atoms, kept.taints + frame.all_taints(arguments.values())), UNKNOWN],
    )


def _shell_line(frame: Frame, name: str, arguments: Arguments) -> Value:
    """`shlex.join` quotes each word, and the first is still the program."""
    quoted = _map(frame, name, Arguments([Value((Lib("shlex.quote"),)), arguments.first()]))
    if words := objects.known_elements(frame, arguments.first()):
        each = [frame.call(Value((Lib("shlex.quote"),)), Arguments([word])) or UNKNOWN for word in words]
        quoted = objects.sequence(frame, each)
    return strings.call_method(frame, constant(" "), "join", Arguments([quoted]))


def _format_markup(frame: Frame, name: str, arguments: Arguments) -> Value:
    """Its arguments are escaped, which does not protect every place. No page escapes the result again."""

    def escaped(value: Value) -> Value:
        taints = sanitizers.html_escaped(frame, lacking(frame.deep_taints(value), Mark.STORED))
        return Value((ANY_TEXT,), taints)

    given = Arguments(
        list(map(escaped, arguments.positional[1:])),
        {key: escaped(value) for key, value in arguments.keywords.items()},
    )
    frame.need(template := arguments.first(), Need.LITERAL)
    text = strings.call_method(frame, Value(template.atoms), "format", given)
    sinks.record_hit(frame, text.taints, frame.library.placed["html"], name)
    return UNKNOWN


def _declare_argument(frame: Frame, name: str, arguments: Arguments) -> Value:
    """A parser remembers the arguments that hold no free text."""
    is_number = type_tests.are_numbers(arguments.keywords.get(TYPE_KEYWORD) or UNKNOWN)
    parser, key = arguments.receiver or UNKNOWN, only_string(arguments.get(NAME_ARGUMENT))
    if key and (is_number or CHOICES_KEYWORD in arguments.keywords):
        objects.write(frame, parser, [key], UNKNOWN)
    return parser


def _parsed_arguments(frame: Frame, name: str, arguments: Arguments) -> Value:
    """Those that were declared so. Its source fills in the rest."""
    return objects.mapping(
        frame, {key: UNKNOWN for one in frame.pointees(arguments.receiver or UNKNOWN) for key in one.fields}
    )


PRIMITIVES: dict[str, Callable[[Frame, str, Arguments], Value | None]] = {
    "same": _same,
    "last": _last,
    "copy": _copy,
    "text": _text,
    "receiver_text": lambda frame, name, arguments: strings.as_text(frame, arguments.receiver or UNKNOWN),
    "open_file": files.opened,
    "save_file": files.saved,
    "join_path": files.joined,
    "split_path": files.split,
    "path_object": files.path_object,
    "join_url": urls.joined,
    "url_from_parts": urls.from_parts,
    "url_with_query": urls.with_query,
    "compare_signature": signatures.compared,
    "shell_line": _shell_line,
    "format_markup": _format_markup,
    "words": lambda frame, name, arguments: splitting.words(frame, strings.as_text(frame, arguments.first())),
    "declared_fields": lambda frame, name, arguments: members.declared_fields(
        frame,
        arguments.receiver or UNKNOWN,
        frame.derived(frame.deep_taints(arguments.first()), "validated here"),
    ),
    "listing": lambda frame, name, arguments: objects.collection(frame, UNKNOWN),
    "page_global": lambda frame, name, arguments: pages.global_variable(frame, name.rpartition(".get_")[2]),
    "declare_argument": _declare_argument,
    "parsed_arguments": _parsed_arguments,
    "group": lambda frame, name, arguments: regexes.group(frame, arguments),
    "number": _number,
    "truth": _truth,
    "length": _length,
    "sequence": _sequence,
    "reordered": _reordered,
    "element": _element,
    "zip": _zip,
    "arguments": _tuple_of_arguments,
    "map": _map,
    "reduce": _reduce,
    "mapping": _mapping,
    "fields": reflection.fields_of,
    "globals": reflection.module_variables,
    "quantifier": _quantifier,
    "isinstance": lambda frame, name, arguments: type_tests.is_instance(
        frame, arguments.first(), arguments.get(1) or UNKNOWN
    ),
    "type": reflection.type_of,
    "getattr": reflection.get_attribute,
    "any_method": reflection.call_any_method,
    "setattr": reflection.set_attribute,
    "super": reflection.super_proxy,
    "partial": _partial,
    "import": reflection.imported,
    "tuple_type": lambda frame, name, arguments: named_tuples.kind(frame, arguments),
    "named_tuple": lambda frame, name, arguments: named_tuples.make(frame, arguments),
    "replaced_tuple": lambda frame, name, arguments: named_tuples.replaced(frame, arguments),
    "validated": _validated,
    "declare_safe": _declare_safe,
    "substitute": _substitute,
    "regex": regexes.call,
}
