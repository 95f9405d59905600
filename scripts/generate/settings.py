"""`docs/settings.md`, from the settings' models."""

import json
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel

from lsp_server.contracts.settings import Restriction, Settings
from scripts.generate.markdown import page, table

_INTRODUCTION = """
# Settings

Settings live in the workspace's `claimant.toml`, or else under `[tool.claimant]` in its `pyproject.toml`.
They win, key by key, over your own `claimant.toml`, which is in `~/.config/claimant/` on Linux,
`~/Library/Application Support/claimant/` on macOS and `%LOCALAPPDATA%\\claimant\\` on Windows. No setting is
required, and an unknown one is an error. `claimant doctor` shows which files were read.

```toml
exclude = ["migrations/"]
tools = ["ruff"]

[[overrides]]
paths = ["tests/"]
disable = ["hardcoded_secret"]
```

A repository cannot choose a program, an endpoint or a place outside itself. In the workspace's file, a key
marked **trust** is ignored, with a message, until `claimant trust` has recorded that exact value. A key
marked **yours** is read from your own file alone.

A repository cannot loosen what protects you. Its `forbidden_paths` add to yours, and its `!pattern` does not undo
one of yours. Where both files set `evidence_mode`, `mask_personal_data`, `untrusted_local_input` or `resume_minutes`,
the stricter value holds.

## Path patterns

`exclude`, `forbidden_paths` and `overrides.paths` take .gitignore patterns, from the workspace's root.

| Typed | Means |
| --- | --- |
| `data/` | Each folder named `data`, at any depth. |
| `/data/`, `./data/`, `'.\\data\\'` | The folder `data` in the root. |
| `/home/ann/shop/data/`, `~/shop/data/` | That folder, in your own file. The workspace's file is refused, since the path is wrong in any other clone. |
| `../data/`, `*.{csv,xls}`, `#data` | Nothing to .gitignore, so the file is refused. |
"""  # noqa: E501
_ENVIRONMENT = """
## Environment

| Variable | Meaning |
| --- | --- |
| `CLAIMANT_HOME` | A folder for your own settings, the cache and the state, in place of the system's usual ones. |
| `CLAIMANT_STORE` | The same as `--store`. |
| `CLAIMANT_TOKEN` | The bearer token that `claimant serve` wants, in place of a generated one. |
| `CLAIMANT_DEBUG` | Print the traceback of an internal error. |
| `SOURCE_DATE_EPOCH` | The time, in seconds since 1970, to write into stored files. |
| `NO_COLOR`, `FORCE_COLOR` | Turn colour off, or on without a terminal. |
"""  # noqa: E501
_MARKS = {Restriction.NEEDS_TRUST: "trust", Restriction.USER_ONLY: "yours"}
_HEADER = ["Key", "Type", "Default", "Meaning"]
_TYPE_NAMES = {"string": "text", "boolean": "true or false"}


def settings_page() -> str:
    schema = Settings.model_json_schema()
    blocks, listed = [], set[str]()
    groups: list[type[BaseModel]] = [*reversed(Settings.__bases__), Settings]
    for group in groups:
        keys = [key for key in group.model_fields if key not in listed]
        listed.update(keys)
        title = "Other" if group is Settings else group.__name__.removesuffix("Settings")
        rows = [row for key in keys for row in _rows(key, schema["properties"][key], schema["$defs"])]
        blocks += [f"## {title} settings", table(_HEADER, rows)]
    return page(_INTRODUCTION, *blocks, _ENVIRONMENT)


def _rows(key: str, schema: dict[str, Any], definitions: dict[str, Any]) -> Iterator[list[str]]:
    marks = Settings.model_fields[key].metadata if key in Settings.model_fields else []
    name = " ".join([f"`{key}`", *(f"**{_MARKS[mark]}**" for mark in marks if isinstance(mark, Restriction))])
    default = "" if schema.get("default") in (None, [], {}) else f"`{json.dumps(schema['default'])}`"
    yield [name, _type_of(schema, definitions), default, schema.get("description", "")]
    inner = _resolved(schema.get("items", schema), definitions)
    for inner_key, inner_schema in inner.get("properties", {}).items():
        yield from _rows(f"{key}.{inner_key}", inner_schema, definitions)


def _resolved(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    return dict(definitions[schema["$ref"].rpartition("/")[2]]) if "$ref" in schema else schema


def _type_of(schema: dict[str, Any], definitions: dict[str, Any]) -> str:
    schema = _resolved(schema, definitions)
    if "anyOf" in schema:
        return " or ".join(_type_of(one, definitions) for one in schema["anyOf"] if one != {"type": "null"})
    if "enum" in schema:
        return ", ".join(f"`{value}`" for value in schema["enum"])
    if schema["type"] == "array":
        return f"list of {_type_of(schema['items'], definitions)}"
    if schema["type"] == "object":
        values = schema.get("additionalProperties")
        return f"table of {_type_of(values, definitions)}" if isinstance(values, dict) else "table"
    return _TYPE_NAMES.get(schema["type"], str(schema["type"]))
