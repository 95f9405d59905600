import time

import pytest

from lsp_server.workspace.cache import DiskCache, drop_expired
from lsp_server.workspace.clock import DAY
from lsp_server.workspace.resources import source_digest


def test_an_entry_is_found_only_under_its_digest(tmp_path):
    DiskCache(tmp_path, "things", "1").write([("a.py", "old", b"1"), ("b.py", "same", b"2")])
    assert DiskCache(tmp_path, "things", "1").read({"a.py": "new", "b.py": "same"}) == {"b.py": b"2"}


@pytest.mark.parametrize(("renews", "left"), [(True, {"used": b"1"}), (False, {})])
def test_an_old_entry_is_dropped_and_its_space_freed_unless_reading_renewed_it(
    tmp_path, monkeypatch, renews, left
):
    cache, today = DiskCache(tmp_path, "things", "1", renews=renews), time.time()
    cache.write([("used", "", b"1"), ("idle", "", bytes(500_000))])
    monkeypatch.setattr("time.time", lambda: today + 40 * DAY)
    assert cache.get("used") == b"1"
    drop_expired(tmp_path, today + 10 * DAY)
    assert cache.read({"used": "", "idle": ""}) == left
    assert (tmp_path / "things.sqlite").stat().st_size < 100_000


def test_a_new_version_drops_only_its_own_subject(tmp_path):
    for subject in ("things", "others"):
        DiskCache(tmp_path, subject, "1").write([("key", "", b"1")])
    assert DiskCache(tmp_path, "things", "2").get("key") is None
    assert DiskCache(tmp_path, "things", "1").get("key") is None
    assert DiskCache(tmp_path, "others", "1").get("key") == b"1"


def test_the_digest_of_a_package_that_has_moved_is_an_error():
    assert source_digest("lsp_server.engine") != source_digest("lsp_server.claims")
    with pytest.raises(FileNotFoundError):
        source_digest("lsp_server.moved")
