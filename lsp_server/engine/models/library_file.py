"""A file of rows about a library, which serve every claim type."""

from collections.abc import Sequence

from msgspec.structs import replace

from lsp_server.engine.models.call_rows import Model
from lsp_server.engine.models.entry_rows import Entry
from lsp_server.engine.models.rows import Condition, Names, Pattern, Row, Sanitizer, Sink, Source, Template
from lsp_server.engine.models.setting_rows import Setting


class LibraryFile(Row):
    alias: dict[str, str] = {}
    source: list[Source] = []
    model: list[Model] = []
    entry: list[Entry] = []
    sanitizer: list[Sanitizer] = []
    """For every shipped template that follows input."""
    condition: list[Condition] = []
    sink: list[Sink] = []
    pattern: list[Pattern] = []
    """Each sink and each pattern names its claim type."""
    setting: list[Setting] = []
    records: Names = []
    """Base classes and decorators that make a constructor from annotated fields."""
    closed_types: Names = []
    """Annotations and route converters that admit no free text."""


def with_rows_of(files: Sequence[LibraryFile], template: Template) -> Template:
    """With the sinks and patterns that these files give its claim type."""
    return replace(
        template,
        sink=[*template.sink, *[row for file in files for row in file.sink if row.type == template.id]],
        pattern=[
            *template.pattern,
            *[row for file in files for row in file.pattern if row.type == template.id],
        ],
    )
