import hashlib
import json
from pathlib import Path

import pytest

from lsp_server.signing import strict_json
from lsp_server.signing.digests import NotCanonical, canonical, digest, digest_form
from lsp_server.signing.strict_json import parse_json
from lsp_server.workspace.files import Refused, read_bytes

VECTORS = Path(__file__).resolve().parents[3] / "shared/data/jcs"


@pytest.mark.skipif(not VECTORS.is_dir(), reason="the RFC 8785 vectors are not beside this checkout")
@pytest.mark.parametrize("name", ["arrays", "french", "structures", "unicode", "values", "weird"])
def test_published_vectors(name):
    value = parse_json((VECTORS / f"input/{name}.json").read_bytes(), name)
    expected = (VECTORS / f"output/{name}.json").read_bytes()
    assert canonical(value) == expected
    assert canonical(parse_json(expected, name)) == expected


@pytest.mark.parametrize("value", [{"a": 1.0}, {"a": 1e-7}, {"\U0001f600": 1, "\ufb33": 2}])
def test_the_sorted_keys_form_is_told_apart(value):
    other = json.dumps(value, ensure_ascii=False, sort_keys=True, separators=(",", ":")).encode()
    assert digest_form(value, hashlib.sha256(other).hexdigest()) == "sorted_keys"
    assert digest_form(value, digest(value)) == "rfc8785"
    assert digest_form(value, "0" * 64) is None


@pytest.mark.parametrize("value", [float("nan"), 2**53, "\ud800", {1: 2}, {"\ud800": 1}, {"a": {1}}])
def test_what_has_no_canonical_form_is_refused(value):
    with pytest.raises(NotCanonical):
        canonical(value)


@pytest.mark.parametrize("number", [1e16, 1.2345678901234568e20, 1e21, 2**53 - 1])
def test_large_numbers_survive_being_read_again(number):
    assert canonical(parse_json(canonical([number]), "n")) == canonical([number])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_encodings_give_the_same_value(encoding):
    assert parse_json('{"é": "[\\"😀"}\r\n'.encode(encoding), "n") == {"é": '["😀'}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b'{"a": 1, "\\u0061": 2}', "duplicate key 'a'"),
        (b'{"a": [1', "cut short"),
        (b'{"a": "b', "cut short"),
        (b"{} {}", "extra data"),
        (b"[NaN]", "NaN"),
        (b"[1e999]", "too large"),
        (b"[" + b"9" * 5000 + b"]", "too large"),
        (b"[9007199254740993]", "exactly"),
        (b'["\\ud800"]', "surrogate"),
        (b'["\xed\xa0\x80"]', "UTF-8"),
        (b"[" * 65 + b"]" * 65, "nested more than 64"),
        (b"[" * 1_000_000, "nested more than 64"),
        (b"[" + b"0," * 2_000_001 + b"0]", "more than 2,000,000 values"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_their_cause(data, cause):
    with pytest.raises(Refused, match=cause):
        parse_json(data, "file.json")


def test_the_limits_themselves_are_allowed_and_strings_do_not_count():
    assert parse_json(b"[" * 64 + b"]" * 64, "n")
    assert parse_json(b'"' + b"[" * 1000 + b'"', "n") == "[" * 1000


def test_a_file_past_the_size_limit_is_not_read(tmp_path):
    with (tmp_path / "huge.json").open("wb") as file:
        file.truncate(strict_json.MAX_BYTES + 1)
    with pytest.raises(Refused, match="64 MiB"):
        read_bytes(tmp_path / "huge.json")
