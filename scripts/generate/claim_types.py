"""`docs/claim-types/`, a page for each shipped template."""

from collections.abc import Iterator

from lsp_server.engine.models.loading import shipped_templates
from lsp_server.engine.models.rows import Template
from scripts.generate.markdown import page, table


def claim_type_pages() -> dict[str, str]:
    templates = shipped_templates()
    rows = [
        [f"[`{one.id}`]({one.id}.md)", one.title, one.severity.value, _weakness(one)] for one in templates
    ]
    index = page("# Claim types", table(["Type", "What it is", "Severity", "Weakness"], rows))
    return {"README.md": index, **{f"{one.id}.md": page(*_sections(one)) for one in templates}}


def _sections(template: Template) -> Iterator[str]:
    yield f"# `{template.id}`: {template.title}"
    yield template.description
    yield template.impact
    on_request = f" It is reported only with `--template {template.id}`." if template.on_request else ""
    yield f"Severity: {template.severity.value}. Weakness: {_weakness(template)}.{on_request}"
    yield f"## Reported\n\n```python\n{template.bad.strip()}\n```"
    yield f"## Not reported\n\n```python\n{template.good.strip()}\n```"
    if template.broken_if:
        yield f"A claim of this type does not hold if {'; or if '.join(template.broken_if)}."
    rows = f"policy/templates/{template.id}.toml"
    yield f"Its rows are in [`{rows}`](../../{rows})."


def _weakness(template: Template) -> str:
    return f"CWE-{template.cwe}" if template.cwe else "none"
