"""Names are spelled as usual along whole chains."""

import pytest

from lsp_server.engine.models.aliases import Aliases
from lsp_server.engine.models.library_file import LibraryFile

WRITTEN = {
    "db.{sql,sql.expression}": "db",
    "db.sql.expression.raw": "db.text",
    "wrapper": "old",
    "old.{get,put}": "web.*",
    "web.api.Client": "web.Client",
    "web.session": "web.api.Client",
    "fork": "web",
    "fork.Agent": "web.Robot",
    "web.Agent": "web.Client",
    "__builtin__": "builtins",
    "file": "open",
}
USUAL = {
    "db.sql.expression.text": "db.text",
    "db.sql.expression.raw": "db.text",
    "db.raw": "db.text",
    "db.sql.other.text": "db.other.text",
    "wrapper.get": "web.get",
    "wrapper.head": "old.head",
    "web.session().get": "web.Client().get",
    "fork.api.Client.get": "web.Client.get",
    "web.Agent": "web.Client",
    "__builtin__.file": "open",
    "builtins.eval": "eval",
    "db.sqlite": "db.sqlite",
}


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("name", USUAL)
def test_a_name_has_one_spelling_whole_or_part_by_part_and_in_any_order_of_aliases(name, order):
    aliases = Aliases([LibraryFile(alias=dict([*WRITTEN.items()][::order]))])
    spelled = ""
    for part in name.split("."):
        spelled = aliases.member(spelled, part)
    assert spelled == aliases.of(name) == aliases.of(spelled) == USUAL[name]
    assert not aliases.has_cycle


@pytest.mark.parametrize(
    "written", [{"a": "b", "b": "a"}, {"a": "a.a.a"}, {"a.b": "c.d", "c": "e", "e.d": "a.b"}]
)
def test_a_cycle_is_noticed(written):
    assert Aliases([LibraryFile(alias=written)]).has_cycle
