import random
import re
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

from lsp_server.anchors.anchor import Anchor
from lsp_server.anchors.locator import Locator
from lsp_server.evidence.format.reading import parse_document, read_item
from lsp_server.evidence.format.values import read_time
from lsp_server.evidence.format.writing import Description, new_document
from lsp_server.evidence.vocabulary import clean_tags

HAND_WRITTEN = """\
## Evidence: Missing check

<!--evidence
# Found during the March audit.
evidence_id: 100
evidence_type: bug_investigation
source_uri: file://core/gate.sh
span: lines=2:3
relevance: high  # agreed on Monday
tags: [auth, security]
relates_to: [110, 120]
reviewer:
  name: someone
  seen: [1, 2]
justification: |
  The token is never checked.
  See ticket #42: it has more.
added: 2025-01-16T14:30:00Z
-->

```bash
  check "$1"
  open_gate
```

### Context Note

Called from two places.
"""


def read(text):
    return read_item("100_missing_check.evidence.md", text, Path("/project"))


def test_a_file_with_no_version_and_no_anchor():
    item, problems = read(HAND_WRITTEN)
    assert problems == []
    assert (item.evidence_id, item.title, item.name, item.state) == (
        "100",
        "Missing check",
        "missing_check",
        "active",
    )
    assert item.justification == "The token is never checked.\nSee ticket #42: it has more."
    assert item.context_note == "Called from two places."
    assert [link.evidence_id for link in item.links] == ["110", "120"]
    assert item.anchor == Anchor("core/gate.sh", 2, 3, '  check "$1"\n  open_gate')


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n", "\r\n"),
        ("high", "High"),
        ("high", "'HIGH'"),
        ("id: 100", 'id: "100"'),
        ("id: 100", "id: E100"),
        ("evidence_id: 100\n", ""),
        ("[110, 120]", "[\"110\", 'E120']"),
        ("[110, 120]", "110, 120"),
        ("[110, 120]", "\n  - 110  # the test\n  - 120"),
        ("[110, 120]", "\n- 110\n- 120"),
        ("[110, 120]", "[\n  110,\n  120,\n]"),
        ("[auth, security]", "[#auth, #security] #why"),
        ("bug_investigation", "Bug-Investigation"),
        ("file://core/gate.sh", "core\\gate.sh"),
        ("file://core/gate.sh", '"file:///project/core/gate.sh"'),
        ("lines=2:3", "2-3"),
        ("2025-01-16T14:30:00Z", "2025-01-16 15:30 +01:00"),
        ("<!--evidence", "<!-- evidence"),
    ],
)
def test_other_spellings_read_the_same(old, new):
    (item, problems), plain = read(HAND_WRITTEN.replace(old, new)), read(HAND_WRITTEN).item
    assert (replace(item, source_uri=plain.source_uri, span=plain.span), problems) == (plain, [])


def test_front_matter_serves_as_the_block():
    item = read(
        "---\nevidence_id: 100\ntags: [no, on, 1e3]\nrelevance: med\njustification: Yes\n---\n# Title"
    ).item
    assert (item.tags, item.relevance, item.justification, item.title) == (
        ("no", "on", "1e3"),
        "medium",
        "Yes",
        "Title",
    )


@pytest.mark.parametrize(
    "typed",
    ["It fails: always", '"user" is null', "[draft] see #42", "it's `x`", "50% of @all", "{a}", "- one"],
)
def test_a_justification_is_read_as_it_was_typed(typed):
    draft = new_document("100", "u1", Anchor("a.py", 1, 1, "x"), Description(), []).text
    assert read(draft).item.state == "draft"
    for filled in (f"justification: {typed}", f"justification:{typed} ", f"justification:\n{typed}"):
        item = read(draft.replace("justification: ", filled)).item
        assert (item.justification, item.state) == (typed, "active")


@pytest.mark.parametrize(
    "text",
    [
        "2025-01-16",
        "2025/01/16",
        "2025-1-16",
        "16 Jan 2025",
        "January 16, 2025",
        "20250116T000000Z",
        "1736985600",
        "2025-01-16 00:00:00 UTC",
        "2025-01-16t01:00:00.000+0100",
        "Thu, 16 Jan 2025 00:00:00 GMT",
    ],
)
def test_times(text):
    assert read_time(text) == datetime(2025, 1, 16, tzinfo=UTC)


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        (
            "relevance: high",
            "<<<<<<< HEAD\nrelevance: low\n=======\nrelevance: high\n>>>>>>> b\n#",
            9,
            "conflict",
        ),
        ("  open_gate", "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> b", 23, "conflict"),
        ("high", "urgent", 9, "use high, medium, low"),
        ("-->\n", "", 3, "never closed"),
        ("open_gate\n```", "open_gate", 21, "never closed"),
        ("security]", "security", 10, "brackets"),
        ("span: lines=2:3", "span: lines=3:2", 8, "not a span"),
        ("span: lines=2:3", "oops", 8, "not a field"),
        ("span: lines=2:3", "tags: []", 10, "given twice"),
        ("span: lines=2:3", "format_version: 2", 8, "format_version is '2'"),
        ("[110, 120]", "[abc]", 11, "not an id"),
    ],
)
def test_a_broken_file_is_reported_with_its_line(old, new, line, message):
    item, (problem,) = read(HAND_WRITTEN.replace(old, new))
    assert item is None
    assert problem.line == line
    assert message in problem.message


def test_a_bad_time_or_anchor_does_not_cost_the_item():
    item, problems = read(HAND_WRITTEN.replace("2025-01-16T14:30:00Z", "01/02/03\nanchor: {"))
    assert (item.added, item.anchor.symbol) == (None, None)
    assert [(problem.line, problem.is_fatal) for problem in problems] == [(18, False), (19, False)]


def test_an_edit_changes_only_its_own_lines():
    document = parse_document(HAND_WRITTEN)
    document.set_fields({"relevance": "low", "relates_to": None, "flow": "x"})
    expected = HAND_WRITTEN.replace("high  #", "low  #").replace("relates_to: [110, 120]\n", "")
    assert document.text == expected.replace("-->", "flow: x\n-->")


_AWKWARD = st.sampled_from(
    [
        "-->",
        "--!>",
        "```",
        "````",
        "~~~",
        "\n",
        "\n",
        " ",
        "\t",
        "#",
        " # ",
        ": ",
        '"',
        "'",
        "\\",
        "no",
        "null",
        "|",
        "<!--evidence",
        "<<<<<<< a",
        ">>>>>>> b",
        "\f",
        "\u2028",
        "\x1b",
        "é",
        "😀",
        "word",
        "- ",
        "[",
        ",",
        "###",
        "---",
    ]
)
_TEXTS = st.lists(_AWKWARD, min_size=1, max_size=10).map("".join).filter(str.strip)


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(code=_TEXTS, why=_TEXTS, note=_TEXTS, tag=_TEXTS)
def test_any_text_round_trips_and_the_block_is_yaml(code, why, note, tag):
    anchor = Anchor("my dir/é #1%.py", 1, code.count("\n") + 1, code, "f")
    about = Description(why, context_note=note, tags=clean_tags([tag[:60]]), title=why)
    document = new_document("100", "u1", anchor, about, [])
    item, problems = read(document.text)
    assert problems == []
    assert (item.anchor, item.justification, item.context_note, item.tags) == (anchor, why, note, about.tags)
    block = "\n".join(document.lines[document.block[0] + 1 : document.block[1]])
    assert "-->" not in block
    fields = YAML(typ="safe", pure=True).load(block)
    assert (fields["justification"], fields["context_note"], fields["tags"]) == (why, note, list(about.tags))
    document.set_fields({"justification": "new", "context_note": None, "tags": "[]"})
    expected = new_document("100", "u1", anchor, Description("new", title=why), []).text
    assert re.sub("added: .*", "", document.text) == re.sub("added: .*", "", expected)


def test_mangled_files_never_crash():
    rng, source = random.Random(5), 'gate() {\n  check "$1"\n  open_gate\n}\n'
    view = Locator.of_texts({"core/gate.sh": source})
    ours = new_document("100", "u1", view.capture("core/gate.sh", 2, 3), Description("why"), []).text
    pieces = [
        *"\n\n:#[]\"'{}|>-\\,0 9",
        "-->",
        "```",
        "\\ud800",
        "\\x",
        "-1",
        "null",
        '"twins": 1, ',
        '"masked": [9], ',
    ]
    outcomes = set()
    for _ in range(2500):
        text = rng.choice([HAND_WRITTEN, ours])
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(text))
            text = text[:at] + rng.choice(pieces) + text[at + rng.choice([0, 1, 8]) :]
        item, problems = read(text)
        assert item or any(1 <= problem.line <= text.count("\n") + 1 for problem in problems)
        outcomes.add(item and view.locate(item.anchor).status)
    assert outcomes >= {None, "fresh", "moved", "changed", "lost"}
