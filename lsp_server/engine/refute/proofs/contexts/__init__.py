"""Whether a sink is given only what `policy/proofs.toml` and the grammars beside this file recognise.

Each grammar takes a pattern, and gives what keeps it from being recognised, or "" if nothing does.
"""

from collections.abc import Callable, Iterable, Iterator

from lsp_server.engine.models.library import Behaviour, Kind
from lsp_server.engine.models.loading import choices, shipped_templates
from lsp_server.engine.refute.proofs.contexts import (
    addresses,
    command,
    development,
    literals,
    markup,
    processes,
    sql,
)
from lsp_server.engine.refute.proofs.development import is_development_file, sharing_a_process
from lsp_server.engine.refute.proofs.domain import (
    Arguments,
    Hole,
    Known,
    Made,
    Mapping,
    OwnPath,
    Sequence,
    Text,
    Unknown,
    any_of,
    as_text,
    exact,
    first_unknown,
    is_literal,
    is_string,
    options_of,
)
from lsp_server.engine.refute.proofs.environment import change_of_environment, writing_of_files
from lsp_server.engine.refute.proofs.filters import is_written_only_as_text
from lsp_server.engine.refute.proofs.rows import SafeSink, allow_lists, safe_sink
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.resolve.symbols import Unit
from lsp_server.engine.resolve.text_index import mentioning, unread_file

_GRAMMARS: dict[str, Callable[[str], str]] = {
    "sql": sql.statement,
    "sql_expression": sql.expression,
    "command": command.script,
    "html": markup.html,
    "html_fragment": markup.fragment,
    "url": addresses.url,
    "link": addresses.link,
    "path": addresses.path,
    "code": literals.code,
    "xml": literals.xml,
    "template": literals.template,
    "literal": literals.literal,
}


def row_for(kind: Kind, sink: Behaviour) -> SafeSink | None:
    """A user's own claim type says nothing about its sinks but which argument matters."""
    if any(kind.template.id == template.id for template in shipped_templates()):
        return safe_sink(kind.template.id, sink.name)
    wanted = [one for row, mask in sink.sinks if mask == kind.bit for one in choices(row.argument)]
    if "self" in wanted:
        return None
    return SafeSink(type=kind.template.id, call=sink.name, context="literal", argument=wanted, data="*")


def texts_among(row: SafeSink, arguments: Iterable[int | str]) -> list[int | str]:
    wanted = choices(row.argument)
    return [key for key in arguments if key in wanted or "*" in wanted]


def obstacles(program: Program, unit: Unit, row: SafeSink, given: Arguments) -> Iterator[str]:
    """Of a call of the sink in that function."""
    texts, covered = texts_among(row, given), processes.covered_arguments(program, unit.path, row, given)
    if not texts or "*" in given or "**" in given:
        yield "the argument that matters is not written out"
    for key in texts:
        if key in covered:
            yield from filter(None, [writing_of_files(program, unit)])
        else:
            yield from filter(None, _value_obstacles(program, unit, row.context, given[key], given))
    is_bound = any(_has_placeholder(given[key]) for key in texts)
    for key, value in given.items():
        if not (key in texts or key in covered or _is_harmless(row, key, value, is_bound)):
            yield f"the argument `{key}` is not known to be harmless"
    if row.context in ("command", "url", "path") and (reason := change_of_environment(program, unit)):
        yield reason


def _is_harmless(row: SafeSink, key: int | str, value: Known, is_bound: bool) -> bool:
    if key in choices(row.parameters):
        return is_bound or is_literal(value)
    return not {key, "*"}.isdisjoint(choices(row.data)) or (key in choices(row.literal) and is_literal(value))


def _has_placeholder(query: Known) -> bool:
    return isinstance(text := as_text(query), Text) and any(map(sql.placeholders, text.patterns))


def _value_obstacles(
    program: Program, unit: Unit, context: str, value: Known, given: Arguments
) -> Iterator[str]:
    match context, value:
        case ("pickle", Made.PICKLE) | ("html_fragment", Made.MARKUP):
            pass
        case "pickle", _:
            yield "the data is not known to come from `pickle.dumps`"
        case "code", OwnPath(path, "content") if is_development_file(program, unit.path):
            is_source = development.is_own_source(program, path)
            yield writing_of_files(program, unit) if is_source else f"{path} is no source file that was read"
        case "url", Mapping("Request", entries):
            yield from _text_obstacles(program, unit, context, entries[0][1])
        case "command", Sequence():
            is_plain = processes.is_run_as_written(value, given)
            yield command.argument_list(value) if is_plain else "a shell may read the list of arguments"
        case _:
            yield from _text_obstacles(program, unit, context, value)


def _text_obstacles(program: Program, unit: Unit, context: str, value: Known) -> Iterator[str]:
    text = _as_string(value, context)
    if isinstance(text, Unknown):
        yield text.reason
        return
    grammar, is_sql, is_html = _GRAMMARS[context], context.startswith("sql"), context.startswith("html")
    if (
        context == "html_fragment"
        and any(map(grammar, text.patterns))
        and is_written_only_as_text(program, unit)
    ):
        grammar = markup.fragment_in_text
    if not is_html and any(Hole.TRANSLATION in pattern for pattern in text.patterns):
        yield "a translation is part of the text"
    yield from map(grammar, sorted(text.patterns))
    is_self_contained = sql.is_self_contained if is_sql else markup.is_self_contained
    if text.repeated and not ((is_sql or is_html) and all(map(is_self_contained, text.repeated))):
        yield "input chooses how parts of the text are repeated"
    if is_sql and sql.differ_in_logic(text.patterns):
        yield "input may choose whether the query has an OR or a UNION"
    if is_sql:
        yield from _driver_obstacles(program, unit.path, any(map(sql.has_pasted_placeholder, text.patterns)))


def _driver_obstacles(program: Program, path: str, has_pasted_placeholder: bool) -> Iterator[str]:
    for hook in allow_lists().sql.hooks:
        for other in sharing_a_process(program, mentioning(program, hook, False), path):
            yield f"{other} mentions `{hook}`, which can change a query"
    if has_pasted_placeholder:
        for adapter in allow_lists().sql.adapters:
            for other in sharing_a_process(program, mentioning(program, adapter, False), path):
                yield f"{other} mentions `{adapter}`, with which a parameter can become SQL"
        if unread := unread_file(program):
            yield f"{unread} was not read, and could make a parameter become SQL"


def _as_string(value: Known, context: str) -> Text | Unknown:
    if {option.kind for option in options_of(value)} == {bytes}:
        decoded = (
            exact(one.value.decode("latin-1")) for one in options_of(value) if isinstance(one.value, bytes)
        )
        value = any_of(decoded) or value
    if is_string(value) or (context == "literal" and options_of(value)):
        return as_text(value)
    return first_unknown([value], "the argument is not known to be a string")
