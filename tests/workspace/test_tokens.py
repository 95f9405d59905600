import gzip
import hashlib

import pytest
import tiktoken
from hypothesis import given, settings
from hypothesis import strategies as st
from tiktoken.load import load_tiktoken_bpe
from tiktoken_ext import openai_public

from lsp_server.workspace.tokens import VOCABULARY, count_tokens


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    """tiktoken's own definition of the encoding, given our file in place of a download."""
    file = tmp_path_factory.mktemp("tokens") / "vocabulary"
    file.write_bytes(gzip.decompress(VOCABULARY.read_bytes()))

    def load(_, expected_hash):
        assert hashlib.sha256(file.read_bytes()).hexdigest() == expected_hash
        return load_tiktoken_bpe(str(file))

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TIKTOKEN_CACHE_DIR", "")
        patch.setattr(openai_public, "load_tiktoken_bpe", load)
        return tiktoken.Encoding(**openai_public.o200k_base())


PIECES = st.sampled_from(
    [" ", "\t", "\n", " " * 999, "it's", "WE'LL", "camelCase", "12345", "//", "안녕", "<|endoftext|>"]
)


@settings(deadline=None)
@given(st.lists(PIECES | st.text()).map("".join))
def test_counts_are_those_of_the_published_encoding(published, text):
    assert count_tokens(text) == len(published.encode_ordinary(text))


def test_a_million_spaces_are_counted():
    assert count_tokens(" " * 1_000_000 + "x") == 7814


def test_half_a_surrogate_pair_counts_as_the_mark_that_replaces_it():
    assert count_tokens("a\ud800b") == count_tokens("a?b")
