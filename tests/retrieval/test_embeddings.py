"""With the real model, which is downloaded once."""

import os
import shutil
from pathlib import Path

import pytest

from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.progress import SILENT, Reporter
from lsp_server.contracts.settings import Settings
from lsp_server.retrieval.model import Model
from tests.agents.specs.shop import configure, restarted
from tests.retrieval.store import retrieve, rows, spec

NAME = Settings().embedding_model


@pytest.fixture(scope="module", autouse=True)
def model_folder():
    try:
        Model(NAME, Path(), SILENT)
    except ClaimantError as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(error.message)
    from huggingface_hub import try_to_load_from_cache

    return Path(try_to_load_from_cache(NAME, "tokenizer.json")).parent


class Heard(Reporter):
    def __init__(self):
        self.embedded, self.said = 0, []

    def progress(self, title, done, total):
        self.embedded += title == "Embedding"

    def say(self, message):
        self.said.append(message)


def in_a_new_process(project):
    heard = Heard()
    client = restarted(project).reporting_to(heard)
    return heard, client.run("execute", {"spec": spec("charge", mode="vector")})


@pytest.mark.parametrize(
    ("query", "first"), [("login authentication", "verify_password"), ("shrink a photo", "resizePicture")]
)
def test_vector_finds_what_shares_no_word_with_the_query(store, query, first):
    envelope = retrieve(store, mode="vector", query=query, k=3)
    assert next(iter(rows(envelope))) == f"store.accounts.{first}"
    assert {claim.confidence_basis for claim in envelope.claims} == {"unknown"}


def test_hybrid_weighs_the_graph_and_the_vectors(store):
    envelope = retrieve(store, "charge", mode="hybrid")
    assert "text alone" not in envelope.summary
    for claim, row in list(zip(envelope.claims, rows(envelope).values(), strict=True))[1:]:
        parts = row["scores"]
        weighed = 0.6 * parts["graph"] + 0.4 * parts["vector"]
        assert claim.confidence == pytest.approx(weighed, abs=0.001)


def test_only_new_content_is_embedded(store):
    heard, first = in_a_new_process(store)
    assert heard.embedded == first.metrics["symbols"]
    file = store.root / "store/money.py"
    file.write_text("\n\n" + file.read_text().replace("1.2", "1.3"))
    assert in_a_new_process(store)[0].embedded == 1


def test_a_damaged_cache_is_rebuilt_to_the_same_answer(store):
    first = in_a_new_process(store)[1]
    next(store.workspace.cache_dir.glob("embeddings*")).write_bytes(b"no database" * 500)
    heard, second = in_a_new_process(store)
    assert second.claims == first.claims
    assert "damaged" in heard.said[0]
    assert in_a_new_process(store)[0].embedded == 0


def test_a_local_folder_serves_and_a_replay_needs_no_model(store, claimant_home, model_folder, tmp_path):
    folder = shutil.copytree(model_folder, tmp_path / "model")
    configure(store, claimant_home, f"embedding_model = '{folder}'")
    envelope = retrieve(store, mode="vector", query="shrink a photo")
    assert envelope.metrics["embedding_model"] == str(folder)
    shutil.rmtree(folder)
    assert restarted(store).run("replay", {"request_id": envelope.request_id}).exit_status() == 0


@pytest.mark.parametrize(
    ("files", "cause"), [({}, "is not in"), ({"m/tokenizer.json": "{", "m/model.onnx": "x"}, "does not load")]
)
def test_an_unusable_model_stops_vector_but_not_hybrid(store, claimant_home, files, cause):
    configure(store.write(files), claimant_home, 'embedding_model = "./m"')
    with pytest.raises(ClaimantError, match=cause) as refusal:
        retrieve(store, "charge", mode="vector")
    assert refusal.value.code is ErrorCode.UNAVAILABLE
    summary = retrieve(store, "charge", mode="hybrid").summary
    assert "text alone" in summary and cause in summary


def test_a_repository_cannot_choose_the_model_until_it_is_trusted(store):
    store.write({"claimant.toml": 'embedding_model = "./m"'})
    assert retrieve(store, "charge", mode="vector").metrics["embedding_model"] == NAME
