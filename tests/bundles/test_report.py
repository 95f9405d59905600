from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

from lsp_server.bundles.material import Task
from lsp_server.bundles.report import BundleReport
from lsp_server.bundles.report_html import render_html
from lsp_server.bundles.report_markdown import render_markdown
from lsp_server.bundles.verification import verify_bytes
from lsp_server.contracts.spans import PathStep, Span
from lsp_server.signing.keys import TrustedSigners
from tests.bundles.samples import INJECTION, TEXTS, assembled, claim, pin
from tests.claims.routes.samples import app, route
from tests.claims.samples import HEADER, SHARING, UNSAFE

MARKUP = (
    '"><script>alert(1)</script>\n# <img src=x onerror=y> ![a](https://example.com/a) [b](c)\n```\n*d* &lt;'
)


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(source)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data


@pytest.fixture(params=["md", "html"])
def page_of(request, tmp_path):
    def render(composition):
        report = BundleReport.of(
            verify_bytes(composition.bundle_bytes, tmp_path / "bundle.json", TrustedSigners())
        )
        return Page(
            render_html(report) if request.param == "html" else MarkdownIt().render(render_markdown(report))
        )

    return render


def test_a_report_has_findings_by_severity_the_evidence_the_gaps_and_the_seal(page_of):
    minor = claim(Span("notes.txt", 1, 0, 1, 4), id="c_minor", type="weak_hash", severity="low")
    distant = claim(Span("notes.txt", 50, 0, 50, 4), id="c_distant")
    pins = [pin(1), pin(2, "db.py", 1, 2, status="changed"), pin(3, passed_over="it is inactive")]
    composition = assembled(pins, [minor, INJECTION, distant])
    text = page_of(composition).text
    assert text.index("sql_injection") < text.index("weak_hash")
    for part in (
        "2 findings (1 high, 1 low) on 2 items",
        *("comes from the request", 'name = request.args["name"]', "Bind the value.", "The view is routed."),
        *("The reason for 2", "def find(name):", "changed since it was pinned"),
        *("c0ffee", composition.digest, "unsigned"),
        *(
            "1 file did not parse",
            "covered 99%",
            "1 more stands elsewhere",
            "E3 was left out: it is inactive",
        ),
    ):
        assert part in text


def test_no_findings_do_not_read_as_clean(page_of):
    assert "no proof" in page_of(assembled([pin(1)])).text


def test_text_stays_text_and_the_page_fetches_nothing(page_of):
    span = Span(MARKUP, 1, 0, 3, 2)
    fields = dict.fromkeys(("id", "type", "message"), MARKUP)
    found = claim(span, PathStep(span, MARKUP), claimants=[MARKUP], **fields)
    prose = dict.fromkeys(("title", "justification", "context_note", "language", "evidence_type"), MARKUP)
    pins = [pin(1, MARKUP, 1, 4, tags=[MARKUP], **prose)]
    page = page_of(assembled(pins, [found], TEXTS | {MARKUP: MARKUP}, Task(title=MARKUP, request=MARKUP)))
    assert not {tag for tag, _ in page.tags} & {"script", "img", "em", "link", "iframe"}
    assert [tag for tag, _ in page.tags].count("h1") == 1
    assert all(attributes.get("href", "#").startswith("#") for _, attributes in page.tags)
    assert not any("src" in attributes or "onerror" in attributes for _, attributes in page.tags)
    assert "<script>alert(1)</script>" in page.text


@pytest.mark.parametrize("format", ["md", "html"])
@pytest.mark.parametrize("mode", ["full", "ref_only"])
def test_claims_with_one_cause_come_under_one_heading(project, cli, format, mode):
    code = HEADER + SHARING.replace('"table"', '"<img>"') + UNSAFE
    project.write({"app.py": code, "claimant.toml": f'evidence_mode = "{mode}"'})
    project.run("evidence.add", source="app.py::11,24", why="The views")
    project.run("flow.assemble")
    source = cli("report", "--format", format).out
    page = Page(source if format == "html" else MarkdownIt().render(source))
    assert "4 findings (2 critical, 2 high) with 2 causes" in page.text
    assert (
        page.text.index("3 findings with one cause")
        < page.text.index("app.py:14")
        < page.text.index("app.py:24")
    )
    assert ('one cause: request.args["<img>"] in export' in page.text) == (mode == "full")
    assert "img" not in dict(page.tags)


@pytest.mark.parametrize("form", ["md", "html"])
def test_a_routes_path_stays_text_in_its_cell(project, form):
    path = "/(a|b)/<script>/[c](d)`"
    project.write(app(route("odd", path=path))).run("evidence.add", source="app.py::1,2", why="The imports.")
    project.run("flow.assemble")
    text = project.run("report", format=form).text
    page = Page(text if form == "html" else MarkdownIt().enable("table").render(text))
    tags = [tag for tag, _ in page.tags]
    assert f"POST {path}" in page.text
    assert (tags.count("td"), tags.count("script")) == (5, 0)
