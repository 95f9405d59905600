"""Holds what each shipped sanitizer and validator guarantees to the library itself."""

import html
import json
import os
import re
import shlex
import sqlite3
from pathlib import Path, PurePosixPath
from pkgutil import resolve_name
from urllib.parse import urljoin, urlsplit

import django
import html5lib
import jinja2
import pytest
import tornado.template
from django.conf import settings
from django.template import defaultfilters
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from lsp_server.engine.models.alphabets import ASCII
from lsp_server.engine.models.loading import shipped_libraries, shipped_templates, spelled_out
from lsp_server.engine.models.needs import characters_of
from lsp_server.engine.models.rows import Sanitizer

if not settings.configured:
    settings.configure()
    django.setup()

PIECES = [
    *"<>\"'&;|`$()\\/.:%@#?*=,+- \t\r\n\0aZ9_é",
    *(
        "..",
        "../",
        "//",
        "<script>",
        "<img src=x onerror=a>",
        "javascript:",
        "https://",
        "evil.example",
        "&#39;",
    ),
    *("1.2.3.4", "::1", "%eth0", "2020-01-02", "1e3", "12345678123456781234567812345678", " OR 1=1", "--"),
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=6).map("".join) | st.text(max_size=8)
BASE = "/srv/files"
UNUSUAL = re.compile(r"%|\A[\d-]{8,10}[^\d-]")
"""Why some rows are partial: an IPv6 address's zone, and what separates a date from its time."""

NOT_INSTALLED = {
    "cgi.escape": "Python 3.8 removed it",
    "flask.safe_join": "Flask 2.1 removed it",
    "django.utils.http.is_safe_url": "Django 4 removed this older name",
    "MySQLdb.*escape_string": "it needs a compiler",
    "ldap.filter.escape_filter_chars": "it needs a compiler",
    "ldap.filter.filter_format": "it needs a compiler",
    "ldap.dn.escape_dn_chars": "it needs a compiler",
    "bonsai.escape_filter_exp": "it needs a compiler",
    "bonsai.escape_attribute_value": "it needs a compiler",
    "psycopg2.extensions.quote_ident": "it needs a connection",
    "*.quote_name": "it is a guess by name",
}


def adapted(text):
    value = resolve_name("psycopg2.extensions.adapt")(text)
    value.encoding = "utf-8"
    return value.getquoted()


def as_filter(name, text):
    if name in jinja2.filters.FILTERS:
        return jinja2.Environment().from_string("{{ text|" + name + " }}").render(text=text)
    return defaultfilters.register.filters[name](text)


def called(name, text):
    """Gives the text to the library's function in the way that it is meant to be called."""
    owner, _, last = name.rpartition(".")
    if owner == "template.filters":
        return as_filter(last, text)
    if owner == "template.globals":
        return tornado.template.Template("{% raw " + last + "(text) %}").generate(text=text)
    if owner == "pathlib.Path":
        return getattr(Path(text), last)
    if last == "adapt":
        return adapted(text)
    function = resolve_name(f"builtins:{name}" if owner in ("", "str") else name.replace("*", "converters."))
    arguments = {
        "safe_join": (BASE, text),
        "urlencode": ({text: text},),
        "strptime": (text, "%Y-%m-%d"),
        "url_has_allowed_host_and_scheme": (text, {"shop.example"}),
    }
    takes_bytes = owner in ("base64", "binascii") or "base64" in last
    return function(*arguments.get(last, [text.encode() if takes_bytes else text]))


def elements(markup):
    return list(html5lib.parseFragment(markup, namespaceHTMLElements=False).iter())[1:]


def is_harmless_markup(result, _):
    found = [one for one in elements(result) if isinstance(one.tag, str)]
    runs = [one for one in found if one.tag == "script" and one.get("type") != "application/json"]
    return not runs and not any(name.startswith("on") for one in found for name in one.attrib)


def stays_on_the_site(url, _):
    followed = urlsplit(
        urljoin("https://shop.example/", re.sub(r"[\t\r\n]", "", url).strip().replace("\\", "/"))
    )
    return followed.scheme in ("http", "https") and followed.hostname == "shop.example"


def is_one_sql_token(result, _):
    return (
        len(sqlite3.connect(":memory:").execute(f"SELECT {result.strip().removeprefix('E')}").fetchone()) == 1
    )


def is_one_shell_word(result, text):
    return shlex.split(result) == [text] and (result[0] == "'" or not re.search(r"[;&|`$()<>\s]", result))


def escapes(characters):
    return lambda result, _: set(re.sub(r"\\.", "", result, flags=re.S)).isdisjoint(characters)


SHAPES = {
    "attribute value": lambda result, _: [[*one.attrib] for one in elements(f"<b id={result}>")] == [["id"]],
    "harmless markup": is_harmless_markup,
    "JSON": lambda result, text: json.loads(html.unescape(result)) == text,
    "allowed URL": stays_on_the_site,
    "segment": lambda result, _: os.sep not in result,
    "file name": lambda result, _: os.sep not in result and result != "..",
    "confined path": lambda result, _: PurePosixPath(os.path.normpath(result)).is_relative_to(BASE),
    "shell word": is_one_shell_word,
    "inside of an SQL string": escapes("'\"\\"),
    "SQL token": is_one_sql_token,
    "LDAP name's value": escapes(",+\\"),
}
ROWS = [
    pytest.param(name, row, id=f"{name}-{number}")
    for file in shipped_libraries()
    for number, row in enumerate((*file.sanitizer, *file.condition))
    for name in spelled_out(row.call)
]


def outcome(name, row, text):
    """The text of which the row speaks, or None where the call refuses it."""
    try:
        result = called(name, text)
    except Exception:
        return None
    if isinstance(row, Sanitizer):
        return result if result is None else result.decode() if isinstance(result, bytes) else str(result)
    return text if row.safe_when == "returns" or bool(result) is row.safe_when else None


def faults(row, result, text):
    if not row.has_guarantee:
        # What is left of a number, an id or a date can end no string, tag, command or folder.
        return set(result.strip()) & set("<>\"'`$;&|()/\\")
    kept = row.keeps_by_default if isinstance(row, Sanitizer) else ""
    stray = (set(result) & ASCII) - characters_of(row) - set(kept)
    return stray | {shape for shape in row.shapes if not SHAPES[shape](result, text)}


@pytest.mark.parametrize(("name", "row"), ROWS)
def test_the_library_keeps_the_guarantee(name, row):
    if name in NOT_INSTALLED:
        pytest.skip(f"{name} is not tested: {NOT_INSTALLED[name]}")
    accepted = [text for text in PIECES if outcome(name, row, text) is not None]
    assert accepted, "a call that refuses everything tests nothing"

    @hypothesis_settings(max_examples=150, deadline=None, derandomize=True, database=None)
    @given(TEXTS | st.tuples(st.sampled_from(accepted), st.sampled_from(PIECES)).map("".join))
    def holds(text):
        result = outcome(name, row, text)
        if result is not None and not (row.partial and UNUSUAL.search(text)):
            assert not faults(row, result, text)

    holds()


@pytest.mark.parametrize(
    ("name", "text", "claimed"),
    [
        ("html.escape", "javascript:a", Sanitizer(call="", without=":")),
        ("bleach.clean", '"', Sanitizer(call="", without='"')),
        ("os.path.basename", "..", Sanitizer(call="", shapes=["file name"])),
        ("ipaddress.ip_address", "::1%$(id)", Sanitizer(call="", only="0-9a-f.:")),
        ("ldap3.utils.conv.escape_filter_chars", "a,ou=b", Sanitizer(call="", shapes=["LDAP name's value"])),
    ],
)
def test_a_guarantee_that_does_not_hold_is_noticed(name, text, claimed):
    assert faults(claimed, outcome(name, claimed, text), text)


def test_every_shape_that_is_guaranteed_is_needed_somewhere():
    needed = {shape for template in shipped_templates() for need in template.need for shape in need.shapes}
    rows = [row for file in shipped_libraries() for row in (*file.sanitizer, *file.condition, *file.source)]
    assert {shape for row in rows for shape in row.shapes} == needed
