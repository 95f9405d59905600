"""The rows of `policy/proofs.toml`, which describes them."""

from fnmatch import fnmatchcase
from functools import cache

import msgspec

from lsp_server.engine.models.loading import spelled_out
from lsp_server.engine.models.rows import Argument, Names, Row
from lsp_server.workspace.resources import shipped


class SafeSink(Row):
    type: str
    call: Names
    context: str
    argument: Argument
    data: Argument = []
    parameters: Argument = []
    literal: Argument = []
    decorates: bool = False
    starts_a_process: bool = False


class Sql(Row):
    statements: frozenset[str]
    literal_statements: frozenset[str]
    keywords: frozenset[str]
    functions: frozenset[str]
    adapters: list[str]
    hooks: list[str]
    connections: list[str]
    connection_keywords: frozenset[str]


class Command(Row):
    readers: frozenset[str]
    others: frozenset[str]
    git: frozenset[str]
    inert_variables: list[str]
    python_modules: frozenset[str]
    shells: frozenset[str]


class Html(Row):
    elements: frozenset[str]
    text_attributes: frozenset[str]
    other_attributes: frozenset[str]
    link_attributes: frozenset[str]
    unmarking_methods: frozenset[str]


class Tool(Row):
    arguments: str
    reads_folder: bool = False


class Development(Row):
    base_classes: list[str]
    tools: dict[str, Tool]


class AllowLists(Row):
    format_version: int
    data_extensions: frozenset[str]
    sink: list[SafeSink]
    sql: Sql
    command: Command
    html: Html
    development: Development


@cache
def allow_lists() -> AllowLists:
    return msgspec.toml.decode((shipped("policy") / "proofs.toml").read_bytes(), type=AllowLists)


@cache
def is_named_in_full(claim_type: str, name: str) -> bool:
    """Such a function is a sink for a proof, even if the search for paths has no row for it."""
    return any(name in spelled_out(row.call) for row in allow_lists().sink if row.type == claim_type)


@cache
def safe_sink(claim_type: str, name: str) -> SafeSink | None:
    rows = (row for row in allow_lists().sink if row.type == claim_type)
    return next((row for row in rows if any(fnmatchcase(name, one) for one in spelled_out(row.call))), None)
