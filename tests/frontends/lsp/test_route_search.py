"""Matching what a user types against routes' patterns."""

import pytest

from lsp_server.contracts.claims import Location
from lsp_server.contracts.grades import Exposure
from lsp_server.contracts.routes import Route
from lsp_server.frontends.lsp.routes.search import RouteQuery, search
from lsp_server.frontends.lsp.routes.url_patterns import fits

UUID = "0a1b2c3d-0000-4000-8000-0123456789ab"
LABELS = [
    "GET /",
    "GET /<path:page>",
    "GET /v1/orders/{number}",
    "DELETE /v1/orders/{number}",
    "GET /v1/orders/new",
    "POST /v1/orders",
    "ANY /notes/<int:id>/delete/",
    "GET /café/<name>",
]


def found(typed):
    routes = [
        Route(
            methods=[method],
            path=path,
            framework="flask",
            handler="app.page",
            location=Location(file_path="app.py", start_line=1, end_line=1),
            exposure=Exposure.USER,
            guards=[],
            claims=[],
        )
        for method, path in map(str.split, LABELS)
    ]
    return [match.route.label for match in search(routes, RouteQuery.parse(typed), lambda route: route.label)]


@pytest.mark.parametrize(
    ("pattern", "served", "other"),
    [
        ("/orders/{number}", "/orders/42", "/orders/42/items"),
        ("/orders/{number:int}/", "/orders/42", "/orders/new"),
        ("/files/{rest:path}", "/files/a/b.txt", "/file/a"),
        (r"/years/{year:\d{4}}", "/years/2024", "/years/24"),
        ("/orders/<int:id>", "/orders/42/", "/orders/new"),
        ("/checks/<uuid:code>/log", f"/checks/{UUID}/log", "/checks/7/log"),
        ("/<any(about, 'help'):page>", "/help", "/shop"),
        ("/<string(length=2):language>/shop", "/en/shop", "/en/gb/shop"),
        ("/badge/<own_converter:key>.svg", "/badge/k.svg", "/badge/k-svg"),
        ("/c++/(new)", "/c++/(new)", "/d/new"),
        (r"/^articles/(?P<year>[0-9]{4})/$", "/articles/2024/", "/articles/24/"),
        (r"/<slug:shop>/^items/(?P<pk>[^/.]+)\.(?P<format>\w+)/?\Z", "/a/items/7.json", "/a/items/7"),
        (r"/users?/(\d+)", "/user/7", "/user/me"),
        (r"/(?P<id>\d+)/(?P<id>\d+)", "/1/2", "/1/b"),
        (r"/(?!admin)(\w+)/\1", "/shop/shop", "/shop"),
        (r"/old|/new", "/new", "/newer"),
    ],
)
def test_a_url_fits_its_pattern_in_every_notation(pattern, served, other):
    assert fits(pattern, served)
    assert not fits(pattern, other)


@pytest.mark.timeout(60)
@pytest.mark.parametrize(
    "pattern",
    [
        "/(a+)+b",
        "/(a|aa)*b",
        "/" + "<path:p>" * 60 + "b",
        "/((a{1000}){1000}){1000}",
        "/" + "(" * 900,
        "/" + "[" * 900,
        "/" + "(?=" * 300,
        "/" + "{a:" * 300,
        "/\ud800",
    ],
    ids=lambda pattern: ascii(pattern[:12]),
)
def test_a_pattern_that_would_backtrack_or_is_broken_does_not_fit(pattern):
    assert not fits(pattern, "/" + "a" * 5000)


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("", LABELS),
        ("ORDERS new", ["GET /v1/orders/new"]),
        ("post /v1/orders", ["POST /v1/orders"]),
        ("POST", ["POST /v1/orders", "ANY /notes/<int:id>/delete/"]),
        ("delete", ["DELETE /v1/orders/{number}", "ANY /notes/<int:id>/delete/"]),
        ("/v1/orders/42", ["GET /v1/orders/{number}", "DELETE /v1/orders/{number}"]),
        ("GET /v1/orders/new", ["GET /v1/orders/new", "GET /v1/orders/{number}"]),
        ("HEAD v1/orders/42", ["GET /v1/orders/{number}"]),
        ("PUT https://shop.example:8443/notes/7/delete?next=/a#top", ["ANY /notes/<int:id>/delete/"]),
        ("localhost:8000/notes/7/delete", ["ANY /notes/<int:id>/delete/"]),
        ('"DELETE /v1/orders/42 HTTP/1.1"', ["DELETE /v1/orders/{number}"]),
        ("/caf%C3%A9/menu", ["GET /café/<name>"]),
        ("https://shop.example", ["GET /", "GET /<path:page>"]),
        ("/about/us", ["GET /<path:page>"]),
        ("POST /about/us", []),
        ("POST http://[broken/\ud800", []),
    ],
    ids=ascii,
)
def test_what_a_query_finds(typed, expected):
    assert found(typed) == expected
