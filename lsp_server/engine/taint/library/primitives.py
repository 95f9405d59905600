"""Library behaviour that rows cannot spell out. A row chooses one by its name here."""

from collections.abc import Callable, Hashable

from lsp_server.engine.frameworks.flask_restful import CHOICES_KEYWORD, NAME_ARGUMENT, TYPE_KEYWORD
from lsp_server.engine.ir import Op, folding
from lsp_server.engine.languages.places import HOLE
from lsp_server.engine.resolve import imports, names
from lsp_server.engine.resolve.program import scope, signature
from lsp_server.engine.resolve.symbols import Class, Lib, Namespace, Unit
from lsp_server.engine.taint.domain.arguments import Arguments
from lsp_server.engine.taint.domain.checks import all_checks, checked
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.heap import DICT, FUNCTION, LIST, PARTIAL, SET, SUPER, TUPLE, HeapObject
from lsp_server.engine.taint.domain.results import Need
from lsp_server.engine.taint.domain.slots import ANY_KEY
from lsp_server.engine.taint.domain.status import Mark
from lsp_server.engine.taint.domain.taint import is_input, is_under_same_key, lacking, restated
from lsp_server.engine.taint.domain.values import (
    ANY_TEXT,
    NONE,
    NOTHING,
    UNKNOWN,
    Value,
    constant,
    constants,
    join,
    join_all,
    negated,
    only_string,
    pattern_of,
)
from lsp_server.engine.taint.library import (
    files,
    members,
    named_tuples,
    pages,
    regexes,
    sanitizers,
    signatures,
    sinks,
    urls,
)
from lsp_server.engine.taint.python import (
    attributes,
    constant_folding,
    container_methods,
    containers,
    guards,
    instances,
    objects,
    splitting,
    strings,
    type_tests,
    variables,
)

MAX_DYNAMIC_MEMBERS = 32


def _first(arguments: Arguments) -> Value:
    return arguments.get(0) or next(iter(arguments.keywords.values()), None) or UNKNOWN


def _same(frame: Frame, name: str, arguments: Arguments) -> Value:
    return _first(arguments)


def _last(frame: Frame, name: str, arguments: Arguments) -> Value:
    return arguments.positional[-1] if arguments.positional else UNKNOWN


def _copy(frame: Frame, name: str, arguments: Arguments) -> Value:
    value = containers.copy(frame, _first(arguments))
    for key, changed in arguments.keywords.items():
        objects.write(frame, value, [key], changed)
    return value


def _text(frame: Frame, name: str, arguments: Arguments) -> Value:
    if not arguments.values():
        return constant("")
    if name in ("repr", "ascii", "format"):
        specification = only_string(arguments.get(1) or constant(""))
        return strings.formatted(frame, _first(arguments), specification, "" if name == "format" else "r")
    return strings.as_text(frame, _first(arguments))


def _number(frame: Frame, name: str, arguments: Arguments) -> Value:
    if name in folding.NUMERIC_FUNCTIONS and len(arguments.positional) == 1:
        return constant_folding.fold(frame, Op.UNARY, name, _first(arguments)) or UNKNOWN
    return UNKNOWN


def _truth(frame: Frame, name: str, arguments: Arguments) -> Value:
    return negated(negated(_first(arguments)))


def _length(frame: Frame, name: str, arguments: Arguments) -> Value:
    elements = objects.known_elements(frame, value := _first(arguments))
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
        [containers.element(frame, _first(arguments)), *arguments.positional[1:], *arguments.pick("default")]
    )


def _zip(frame: Frame, name: str, arguments: Arguments) -> Value:
    if name == "enumerate":
        return objects.collection(
            frame, objects.sequence(frame, (UNKNOWN, containers.element(frame, _first(arguments))))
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
    return objects.collection(frame, frame.call(_first(arguments), Arguments(elements)) or UNKNOWN)


def _reduce(frame: Frame, name: str, arguments: Arguments) -> Value:
    element = containers.element(frame, arguments.get(1) or UNKNOWN)
    start = join(element, arguments.get(2) or NOTHING)
    return join(start, frame.call(_first(arguments), Arguments([start, element])) or UNKNOWN)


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


def _fields(frame: Frame, name: str, arguments: Arguments) -> Value:
    """An object's fields as a dict."""
    return frame.new(containers.as_mapping(frame, arguments.get(0) or arguments.receiver or _locals(frame)))


def _locals(frame: Frame) -> Value:
    fields: dict[Hashable, Value] = {
        one.name: frame.read(index) for index, one in enumerate(frame.body.parameters)
    }
    fields |= {name: frame.current(join_all(values.values())) for name, values in frame.variables.items()}
    return objects.mapping(frame, fields)


def _globals(frame: Frame, name: str, arguments: Arguments) -> Value:
    known = [
        one.value for one in frame.body.instructions if one.op is Op.CONSTANT and isinstance(one.value, str)
    ]
    defined = scope(frame.program, frame.unit.module).bindings
    return objects.mapping(
        frame, {key: variables.load_global(frame, key) for key in known if key in defined}, UNKNOWN
    )


def _quantifier(frame: Frame, name: str, arguments: Arguments) -> Value:
    element = containers.element(frame, _first(arguments))
    if name == "all":
        return guards.outcome(if_true=guards.of_every_element(element.if_true))
    return guards.outcome(element.if_true, guards.of_every_element(element.if_false))


def _type(frame: Frame, name: str, arguments: Arguments) -> Value:
    frame.need(_first(arguments), Need.TYPE)
    units = [instances.class_of(frame, atom) for atom in _first(arguments).atoms]
    return join_all([Value((Class(unit),)) if unit else UNKNOWN for unit in units]) if units else UNKNOWN


def _getattr(frame: Frame, name: str, arguments: Arguments) -> Value:
    base = _first(arguments)
    wanted = constants(arguments.get(1) or UNKNOWN)
    frame.need(arguments.get(1) or UNKNOWN, Need.LITERAL | Need.TEXT | Need.ALWAYS)
    value = arguments.get(2) or NOTHING
    if wanted is not None:
        return join_all([value, *[attributes.load(frame, base, str(one)) for one in wanted]])
    value = join(
        value,
        containers.item(
            frame, Value(tuple(a for a in base.atoms if not isinstance(a, Lib)), base.taints), UNKNOWN
        ),
    )
    # A name that is partly known, such as "do_" + verb, may be any member that fits it.
    spelling = strings.as_text(frame, arguments.get(1) or UNKNOWN).atoms
    prefix = (pattern_of(spelling[0]) or "").partition(HOLE)[0] if len(spelling) == 1 else ""
    frame.need_marks((arguments.get(1) or UNKNOWN).taints, Need.UNTRUSTED)
    is_chosen = any(map(is_input, (arguments.get(1) or UNKNOWN).taints))
    for atom in base.atoms:
        unit = (
            imports.body_of(frame.program, atom)
            if isinstance(atom, Namespace)
            else instances.class_of(frame, atom)
        )
        if unit and (prefix or isinstance(atom, Namespace) or is_chosen):
            candidates = [
                key
                for key, bindings in scope(frame.program, unit).bindings.items()
                if key.startswith(prefix) and bindings[0].kind in ("function", "class")
            ]
            if prefix or len(candidates) <= MAX_DYNAMIC_MEMBERS:
                value = join_all([value, *[attributes.load_from(frame, atom, key, ()) for key in candidates]])
            else:
                frame.gap = f"a computed name may mean {len(candidates)} members, which are not followed"
    return value


def _setattr(frame: Frame, name: str, arguments: Arguments) -> Value:
    base, value = _first(arguments), arguments.get(2) or UNKNOWN
    frame.need(arguments.get(1) or UNKNOWN, Need.LITERAL)
    if (attribute := only_string(arguments.get(1))) is not None:
        sinks.check_assignment(frame, base, f".{attribute}", UNKNOWN, value)
        attributes.store(frame, base, attribute, value)
    elif listed := constants(arguments.get(1) or UNKNOWN):
        objects.write(frame, objects.as_object(frame, base), [*listed], objects.stored(frame, value))
    else:
        # Were any attribute taken to be any of these objects, a store to one would be a store to all.
        if not objects.is_function(frame, value):
            copied = (
                tuple(filter(is_under_same_key, value.taints)) if _has_loop_variable_as_name(frame) else ()
            )
            others = Value(value.atoms, tuple([taint for taint in value.taints if taint not in copied]))
            value = Value(UNKNOWN.atoms, copied + frame.deep_taints(others))
        target, is_lost = (
            objects.as_object(frame, base),
            not containers.is_chosen(frame, arguments.get(1) or UNKNOWN),
        )
        objects.write(frame, target, [ANY_KEY], objects.stored(frame, value), is_key_lost=is_lost)
        objects.havoc(frame, base, 1)
    return NONE


def _has_loop_variable_as_name(frame: Frame) -> bool:
    """Of `setattr`. A name that is computed from the key is another one."""
    code = frame.body.instructions
    return [code[one].op for one in code[frame.index].args[-2:-1]] in ([Op.UNPACK], [Op.ELEMENT])


def _super(frame: Frame, name: str, arguments: Arguments) -> Value:
    if len(arguments.positional) == 2 and isinstance(arguments.positional[0].atoms[0], Class):
        return frame.new(HeapObject(SUPER, {0: arguments.positional[1], 1: arguments.positional[0]}))
    owner = Unit(frame.unit.path, frame.body.parent or "")
    head = signature(frame.program, owner)
    if head is None or head.kind != "class" or not frame.body.parameters:
        return UNKNOWN
    return frame.new(HeapObject(SUPER, {0: frame.read(0), 1: Value((Class(owner),))}))


def _partial(frame: Frame, name: str, arguments: Arguments) -> Value:
    fields: dict[Hashable, Value] = dict([*enumerate(arguments.positional[1:]), *arguments.keywords.items()])
    return frame.new(
        HeapObject(PARTIAL, fields | {FUNCTION: _first(arguments)}, length=len(arguments.positional[1:]))
    )


def _import(frame: Frame, name: str, arguments: Arguments) -> Value:
    dotted = only_string(arguments.get([0, "name"]))
    if not dotted or dotted.startswith("."):
        return UNKNOWN
    wanted = dotted.partition(".")[0] if name == "__import__" else dotted
    return variables.value_of(frame, names.imported(frame.program, frame.unit.path, wanted, None))


def _validated(frame: Frame, name: str, arguments: Arguments) -> Value | None:
    """A record made from a mapping, or from its text."""
    data = containers.as_mapping(frame, _first(arguments))
    keywords = {key: value for key, value in data.fields.items() if isinstance(key, str)}
    made = Arguments([], keywords, None, data.rest if data.rest.atoms else None)
    owners = tuple(atom for atom in (arguments.receiver or UNKNOWN).atoms if isinstance(atom, Class))
    return (
        frame.call(Value(owners), made)
        if owners
        else Value(UNKNOWN.atoms, frame.deep_taints(_first(arguments)))
    )


def _declare_safe(frame: Frame, name: str, arguments: Arguments) -> Value:
    return Value(UNKNOWN.atoms, restated(frame.deep_taints(_first(arguments)), marks=Mark.DECLARED_SAFE))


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
    quoted = _map(frame, name, Arguments([Value((Lib("shlex.quote"),)), _first(arguments)]))
    if words := objects.known_elements(frame, _first(arguments)):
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
    frame.need(template := _first(arguments), Need.LITERAL)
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
    "words": lambda frame, name, arguments: splitting.words(frame, strings.as_text(frame, _first(arguments))),
    "declared_fields": lambda frame, name, arguments: members.declared_fields(
        frame,
        arguments.receiver or UNKNOWN,
        frame.derived(frame.deep_taints(_first(arguments)), "validated here"),
    ),
    "listing": lambda frame, name, arguments: objects.collection(frame, UNKNOWN),
    "page_global": lambda frame, name, arguments: pages.global_variable(frame, name.rpartition(".")[2]),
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
    "fields": _fields,
    "globals": _globals,
    "quantifier": _quantifier,
    "isinstance": lambda frame, name, arguments: type_tests.is_instance(
        frame, _first(arguments), arguments.get(1) or UNKNOWN
    ),
    "type": _type,
    "getattr": _getattr,
    "setattr": _setattr,
    "super": _super,
    "partial": _partial,
    "import": _import,
    "tuple_type": lambda frame, name, arguments: named_tuples.kind(frame, arguments),
    "named_tuple": lambda frame, name, arguments: named_tuples.make(frame, arguments),
    "replaced_tuple": lambda frame, name, arguments: named_tuples.replaced(frame, arguments),
    "validated": _validated,
    "declare_safe": _declare_safe,
    "substitute": _substitute,
    "regex": regexes.call,
}
