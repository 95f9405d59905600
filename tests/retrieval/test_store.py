from lsp_server.contracts.progress import SILENT
from lsp_server.retrieval.store import Store


def test_what_nothing_has_read_for_a_month_is_dropped_and_its_space_freed(tmp_path, monkeypatch):
    def on(day):
        monkeypatch.setattr("lsp_server.retrieval.store._today", lambda: day)
        return Store(tmp_path, "things", 1)

    on(0).write({b"used": b"1", b"idle": bytes(500_000)}, SILENT)
    assert on(40).read([b"used"], SILENT) == {b"used": b"1"}
    assert on(41).read([b"used", b"idle"], SILENT) == {b"used": b"1"}
    assert (tmp_path / "things-1.sqlite").stat().st_size < 100_000


def test_a_new_version_replaces_the_old_file(tmp_path):
    for subject, version in (("things", 1), ("others", 1), ("things", 2)):
        Store(tmp_path, subject, version).write({b"key": b"1"}, SILENT)
    assert sorted(file.name for file in tmp_path.glob("*.sqlite")) == ["others-1.sqlite", "things-2.sqlite"]
