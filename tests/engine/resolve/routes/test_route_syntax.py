import pytest

from lsp_server.engine.resolve.routes.syntax import Part, is_fixed, part_of


@pytest.mark.parametrize(
    ("route", "part"),
    [
        ("/<x>", Part(regex="[^/]+")),
        ("/<path:x>", Part()),
        ("/<int(min=1):x>", Part("int")),
        ("/<x:int>", Part("int")),
        ("/{x:uuid}", Part("uuid")),
        (r"/{x:\d{4}}/y", Part(regex=r"\d{4}")),
        (r"^(?P<x>[^/)]+)$", Part(regex="[^/)]+")),
        (r"/(?:a|b)/(\w+)", Part(regex=r"\w+")),
        (r"/(?P<y>\d+)", None),
        ("/<int:xy>", None),
    ],
)
def test_the_first_parameter_is_found_by_name_or_by_position(route, part):
    assert part_of(route, "x", 0) == part
    assert not is_fixed(route)


def test_a_route_without_parts_is_fixed():
    assert is_fixed("/users/me.json")
    assert not is_fixed("/users/:id")
