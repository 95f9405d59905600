from lsp_server.claims.neighbourhood import is_worth_a_preview, neighbourhood
from lsp_server.workspace.snapshot import Snapshot

FILES = {
    "src/shop/__init__.py": "",
    "src/shop/views.py": "import json\nfrom . import forms as f\nfrom .data.store import (\n    find,\n)\n",
    "src/shop/forms.py": "def clean():\n    import shop.rules\n",
    "src/shop/rules.py": "",
    "src/shop/data/__init__.py": "",
    "src/shop/data/store.py": "",
    "src/shop/urls.py": "from shop import admin, views\n",
    "src/shop/admin.py": "",
    "src/shop/data/json.py": "",
    "src/shop/unrelated.py": "# Mentions views.\n",
}


def near(files, path):
    return set(neighbourhood(Snapshot({}).with_texts(files), [path]).files)


def test_imports_importers_and_packages_are_near():
    assert FILES.keys() - near(FILES, "src/shop/views.py") == {
        "src/shop/data/json.py",
        "src/shop/unrelated.py",
    }


def test_a_neighbour_that_would_slow_the_preview_is_left_out_but_the_open_file_never():
    files = FILES | {"src/shop/forms.py": "#" * 500_000}
    assert "src/shop/forms.py" not in near(files, "src/shop/views.py")
    assert "src/shop/forms.py" in near(files, "src/shop/forms.py")
    assert is_worth_a_preview(Snapshot({}).with_texts(files))
    assert not is_worth_a_preview(Snapshot({}).with_texts(FILES))
