"""What a report says of a given bundle."""

import re
from dataclasses import replace

import pytest

from lsp_server.bundles.material import Task
from lsp_server.bundles.report import BundleReport
from lsp_server.bundles.report_html import render_html
from lsp_server.bundles.report_markdown import render_markdown
from lsp_server.bundles.verification import verify_bytes
from lsp_server.claims.naming import claim_types
from lsp_server.contracts.claims import ProofObligation
from lsp_server.contracts.feedback import FeedbackEvent
from lsp_server.contracts.spans import PathStep, Span
from lsp_server.engine.api import Options
from lsp_server.signing.keys import TrustedSigners
from tests.bundles.pages import Page
from tests.bundles.samples import INJECTION, TEXTS, assembled, claim, pin
from tests.claims.routes.samples import app, route
from tests.claims.samples import HEADER, SHARING, UNSAFE

MARKUP = (
    '"><script>alert(1)</script>\n# <img src=x onerror=y> ![a](https://example.com/a) [b](c)\n```\n*d* &lt;'
)
ALL_NOTES = pin(1, end_line=200)


@pytest.fixture(params=["md", "html"])
def form(request):
    return request.param


@pytest.fixture
def page_of(form, tmp_path):
    def render(composition):
        report = BundleReport.of(
            verify_bytes(composition.bundle_bytes, tmp_path / "bundle.json", TrustedSigners())
        )
        return Page(render_html(report) if form == "html" else render_markdown(report), form)

    return render


def on_line(line, **fields):
    return claim(Span("notes.txt", line, 0, line, 4), id=f"c_{line:016}", **fields)


def judged(grounded, verdict, reason="", by="ada@example.com"):
    fields = {"event_id": "e", "target_type": "claim", "target_id": "c", "timestamp": "2025-01-30T08:00:00Z"}
    return replace(
        grounded, verdict=FeedbackEvent(feedback_type=verdict, reason=reason, user_id=by, **fields)
    )


def test_a_report_has_a_summary_findings_scope_evidence_and_verification(page_of):
    minor, distant = on_line(1, type="weak_hash", severity="low"), on_line(50)
    pins = [pin(1), pin(2, "db.py", 1, 2, status="changed"), pin(3, passed_over="it is inactive")]
    composition = assembled(pins, [minor, INJECTION, distant])
    page = page_of(composition)
    assert page.texts_of("h2") == ["Summary", "Findings", "Scope", "Evidence", "How to verify this report"]
    assert page.texts_of("h4") == ["1. SQL injection at db.py:2", "2. Weak hash at notes.txt:1"]
    for part in (
        *("2 findings (1 high, 1 low) in the selected code", "1 should be fixed and 1 is minor"),
        *("High Fix: SQL injection (finding 1). An attacker can change a database query.", "no proof"),
        *("comes from the request", "Bind the value.", "The view is routed."),
        *("The reason for 2", "def find(name):", "changed since it was pinned"),
        *("c0ffee", "31 January 2025", composition.digest, "is not signed"),
        *(
            "1 file did not parse",
            "covered 99%",
            "1 more finding stands elsewhere",
            "left out: it is inactive",
        ),
    ):
        assert part in page.text


def test_no_findings_do_not_read_as_clean(page_of):
    text = page_of(assembled([pin(1)])).text
    assert "no findings in the selected code" in text and "no proof that the code is safe" in text


def test_what_a_person_confirmed_comes_before_a_graver_suspicion(page_of):
    claims = [
        on_line(1, severity="critical", confidence_basis="heuristic"),
        judged(on_line(2, confidence_basis="heuristic"), "accept", "I read the table.\nIt took a minute."),
        judged(on_line(3, severity="medium"), "defer", "Next sprint."),
    ]
    page = page_of(assembled([ALL_NOTES], claims))
    assert [title[-1] for title in page.texts_of("h4")] == ["2", "3", "1"]
    for part in (
        "2 should be fixed and 1 is a suspicion to check",
        "Critical Check: SQL injection (finding 3). If it is real: An attacker",
        "A person has confirmed 1 of the 3 findings.",
        "Confirmed by ada@example.com on 2025-01-30. I read the table. It took a minute.",
        "Deferred by ada@example.com on 2025-01-30. Next sprint.",
    ):
        assert part in page.text


def test_a_finding_has_one_path_and_quotes_no_line_twice(page_of):
    source, same_line = (
        PathStep(Span("views.py", 2, 11, 2, 31), "input"),
        PathStep(Span("db.py", 2, 57, 2, 61), "joined"),
    )
    found = claim(INJECTION.span, source, same_line)
    other = [PathStep(Span("notes.txt", 9, 0, 9, 4), "input"), found.paths[0][-1]]
    page = page_of(assembled([pin(1, "db.py", 1, 2)], [replace(found, paths=[*found.paths, other])]))
    finding = page.between("1. SQL injection at", "What was not covered")
    assert (finding.count('name = request.args["name"]'), finding.count("SELECT * FROM t")) == (1, 1)
    assert "1 other path leads here too, such as from notes.txt:9." in finding and "Line 9" not in finding


def test_the_middle_of_a_long_path_has_only_its_places(page_of):
    steps = [PathStep(Span("notes.txt", line, 0, line, 4), "passed on") for line in range(1, 10)]
    page = page_of(assembled([ALL_NOTES], [claim(INJECTION.span, *steps)]))
    finding = page.between("1. SQL injection at", "What was not covered")
    assert "Then 4 steps, through notes.txt:4, 5, 6, 7" in finding
    assert re.findall(r"Line (\d) of", finding) == ["1", "2", "3", "8", "9"]


def test_minor_findings_of_one_kind_share_their_impact_and_fix(page_of):
    kinds = ["weak_hash", "weak_random", "weak_hash"]
    page = page_of(
        assembled([ALL_NOTES], [on_line(n, type=kind, severity="low") for n, kind in enumerate(kinds, 1)])
    )
    assert page.texts_of("h4", "h5") == [
        *("Weak hash, in 2 places", "1. Weak hash at notes.txt:1", "2. Weak hash at notes.txt:3"),
        "3. Predictable random value at notes.txt:2",
    ]
    assert (page.text.count("If this hash protects"), page.text.count("Bind the value.")) == (1, 2)
    assert "Nothing that was found is urgent." in page.text


def test_an_unknown_type_has_its_message_as_title_and_the_impact_of_its_cwe(page_of):
    by_tool = {"claimants": ["scanner:rule-7"], "type": "scanner:rule-7", "advice": None}
    claims = [
        on_line(1, message="Query built by hand.", **by_tool),
        on_line(2, message="", cwe=None, **by_tool),
    ]
    page = page_of(assembled([ALL_NOTES], claims))
    assert page.texts_of("h4") == [
        "1. Query built by hand at notes.txt:1",
        "2. Finding of Scanner at notes.txt:2",
    ]
    assert "change a database query" in page.between("1. Query built by hand at", "2. Finding of")
    assert "no standard description" in page.between("2. Finding of", "What was not covered")
    assert "rule-7" not in page.text


def test_an_older_bundles_own_template_is_named_in_words(page_of):
    leak = on_line(1, type="password_leak", claimants=["claimant:password_leak"])
    page = page_of(assembled([ALL_NOTES], [leak]))
    assert page.texts_of("h4") == ["1. Password leak at notes.txt:1"]
    assert "No person is recorded as having confirmed it." in page.text


def test_an_older_bundles_truisms_are_not_listed(page_of):
    assumptions = [
        'an attacker controls request.args["name"] at views.py:2',
        "open is open, and nothing patches it",
        "`md5` is `hashlib.md5`",
        "a user can guess another's identifiers",
    ]
    unknowns = [f"db.py:{line}: assumed that the test admits quotes" for line in (1, 2)]
    found = on_line(1, proof_obligation=ProofObligation(assumptions=assumptions, unknowns=unknowns))
    assert page_of(assembled([ALL_NOTES], [found])).between("Open points", "Fix").strip(": ") == (
        "Assumed: a user can guess another's identifiers. "
        "Assumed: the test admits quotes (db.py:1 and db.py:2)."
    )


def test_every_built_in_type_has_a_plain_impact():
    for template in claim_types(Options()).values():
        assert re.fullmatch(r"([A-Z][^.`_]+\. ?){1,2}", template.impact), template.id


def test_text_stays_text_and_the_page_fetches_nothing(page_of):
    span = Span(MARKUP, 1, 0, 3, 2)
    fields = dict.fromkeys(("id", "type", "message"), MARKUP)
    found = judged(
        claim(span, PathStep(span, MARKUP), claimants=[MARKUP], **fields), "accept", MARKUP, MARKUP
    )
    prose = dict.fromkeys(("title", "justification", "context_note", "language", "evidence_type"), MARKUP)
    pins = [pin(1, MARKUP, 1, 4, tags=[MARKUP], **prose)]
    texts, task = TEXTS | {MARKUP: MARKUP}, Task(title=MARKUP, request=MARKUP)
    page = page_of(assembled(pins, [found, INJECTION, claim(span, id="c_2")], texts, task))
    assert not {tag for tag, _ in page.tags} & {"script", "img", "em", "link", "iframe"}
    assert [tag for tag, _ in page.tags].count("h1") == 1
    assert all(attributes.get("href", "#").startswith("#") for _, attributes in page.tags)
    assert not any("src" in attributes or "onerror" in attributes for _, attributes in page.tags)
    assert "<script>alert(1)</script>" in page.text


@pytest.mark.parametrize("mode", ["full", "ref_only"])
def test_findings_name_the_others_with_their_cause(project, form, mode):
    code = HEADER + SHARING.replace('"table"', '"<img>"') + UNSAFE
    project.write({"app.py": code, "claimant.toml": f'evidence_mode = "{mode}"'})
    project.run("evidence.add", source="app.py::11,24", why="The views")
    project.run("flow.assemble")
    page = Page(project.run("report", format=form).text, form)
    assert "4 findings (2 critical, 2 high)" in page.text
    assert "Shared with findings 3 and 4" in page.between("1. SQL injection at", "2. SQL injection at")
    assert page.text.count("Shared with") == 3
    assert ('request.args["<img>"] in export' in page.text) == (mode == "full")
    assert "img" not in dict(page.tags)


def test_a_routes_path_stays_text_in_its_cell(project, form):
    path = "/(a|b)/<script>/[c](d)`"
    project.write(app(route("odd", path=path))).run("evidence.add", source="app.py::1,2", why="The imports.")
    project.run("flow.assemble")
    page = Page(project.run("report", format=form).text, form)
    assert f"POST {path} Anyone app.py:22" in page.rows
    assert "script" not in dict(page.tags)
