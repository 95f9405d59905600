"""Where two results differ."""

import json
from collections.abc import Iterator
from typing import Any

from pydantic import Field

from lsp_server.contracts.base import Contract

# These say when and how fast a result came, not what it is.
_INCIDENTAL = frozenset({"request_id", "replay_ref", "timestamp", "metrics", "resume_token"})
_LONGEST_SHOWN = 300
_ABSENT = object()
_NOTHING: tuple[object, ...] = (None, [])


class Difference(Contract):
    path: str = Field(description="Such as `claims[c_1f…].confidence_basis`.")
    recorded: str | None = Field(description="As JSON, shortened; null where it was absent.")
    replayed: str | None


def differences(recorded: Any, replayed: Any, path: str = "") -> Iterator[Difference]:
    if isinstance(recorded, dict) and isinstance(replayed, dict):
        for key in recorded | replayed:
            # A field that one version lacks and the other leaves null or empty says the same thing.
            is_unsaid = recorded.get(key) in _NOTHING and replayed.get(key) in _NOTHING
            if key not in _INCIDENTAL and not is_unsaid:
                inner = f"{path}.{key}" if path else key
                yield from differences(recorded.get(key, _ABSENT), replayed.get(key, _ABSENT), inner)
    elif isinstance(recorded, list) and isinstance(replayed, list):
        yield from _between_lists(recorded, replayed, path)
    elif recorded != replayed:
        yield Difference(path=path, recorded=_shown(recorded), replayed=_shown(replayed))


def _between_lists(recorded: list[Any], replayed: list[Any], path: str) -> Iterator[Difference]:
    before, after = _by_id(recorded), _by_id(replayed)
    if before is None or after is None:
        before, after = dict(enumerate(recorded)), dict(enumerate(replayed))
    for key in before | after:
        yield from differences(before.get(key, _ABSENT), after.get(key, _ABSENT), f"{path}[{key}]")
    if before.keys() == after.keys() and list(before) != list(after):
        yield Difference(path=f"{path} (order)", recorded=_shown(list(before)), replayed=_shown(list(after)))


def _by_id(items: list[Any]) -> dict[Any, Any] | None:
    """Matching by id keeps one lost claim from showing as a change in all that follow it."""
    keyed = {item["id"]: item for item in items if isinstance(item, dict) and isinstance(item.get("id"), str)}
    return keyed if len(keyed) == len(items) else None


def _shown(value: object) -> str | None:
    if value is _ABSENT:
        return None
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _LONGEST_SHOWN else text[: _LONGEST_SHOWN - 1] + "…"
