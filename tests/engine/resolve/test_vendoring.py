import pytest

from tests.engine.test_independence import findings


@pytest.mark.parametrize(
    ("copies", "sink"), [(("jinja2", "yaml"), "lib/client.py"), ((), "lib/requests/__init__.py")]
)
def test_among_other_copies_a_vendored_library_is_that_library(copies, sink):
    texts = {f"lib/{name}/__init__.py": "" for name in copies} | {
        "lib/requests/__init__.py": "from urllib.request import urlopen\ndef get(url): urlopen(url)\n",
        "lib/client.py": "import flask, requests\ndef fetch(): requests.get(flask.request.args['url'])\n",
    }

    assert [one.span.file_path for one in findings(texts) if one.type == "ssrf"] == [sink]
