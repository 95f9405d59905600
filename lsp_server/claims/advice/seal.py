"""The digest inside a policy, which shows that it is unchanged. Any JSON object can carry one."""

import json
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from lsp_server.claims.advice.places import Places
from lsp_server.signing.digests import digest, digest_form

FIELD = "policy_signature"


class Seal(NamedTuple):
    status: Literal["intact", "unsigned", "wrong"]
    detail: str


def digest_of(document: Mapping[str, Any]) -> str:
    return digest(_without_seal(document))


def check_seal(document: Mapping[str, Any]) -> Seal:
    stated = document.get(FIELD)
    if stated in (None, ""):
        return Seal("unsigned", f"it has no `{FIELD}`")
    expected = str(stated).lower().removeprefix("sha256:")
    bare = _without_seal(document)
    for hashed, remark in ((bare, ""), (bare | {FIELD: ""}, f", taken with `{FIELD}` as an empty string")):
        if form := digest_form(hashed, expected):
            other_form = ", in the sorted-keys form and not RFC 8785" if form == "sorted_keys" else ""
            return Seal("intact", f"its digest is right{remark}{other_form}")
    return Seal("wrong", "its digest is wrong, so it changed after it was signed")


def sealed(text: str, document: Mapping[str, Any]) -> str:
    """`text`, which spells `document`, with the right digest in it and its author's layout untouched."""
    value = json.dumps(digest_of(document))
    places = Places(text)
    if FIELD in document:
        start, end = places.span([FIELD])
        return text[:start] + value + text[end:]
    opening = text.index("{") + 1
    if not document:
        return f'{text[:opening]}"{FIELD}": {value}{text[opening:]}'
    indent = text[opening : text.index('"')]
    _, end = places.span([next(iter(document))])
    return f'{text[:end]},{indent or " "}"{FIELD}": {value}{text[end:]}'


def _without_seal(document: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in document.items() if key != FIELD}
