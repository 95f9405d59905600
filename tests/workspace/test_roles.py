import pytest

from lsp_server.workspace.roles import is_production, is_test_file


@pytest.mark.parametrize(
    "path",
    ["tests/app.py", "a/testing/db.py", "test_app.py", "a/app_tests.py", "conftest.py", "web/cart.spec.ts"],
)
def test_a_test_file_is_known_by_its_path(path):
    assert is_test_file(path) and not is_production(path)


@pytest.mark.parametrize(
    "path", ["contest/app.py", "latest.py", "api/spec.py", "specs/users.py", "attest.go"]
)
def test_a_similar_name_is_production_code(path):
    assert is_production(path) and not is_test_file(path)


def test_a_migration_is_neither():
    assert not (is_test_file("shop/migrations/0001.py") or is_production("shop/migrations/0001.py"))
