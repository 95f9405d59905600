import random

import pytest

from lsp_server.edits.refactoring.change import Replacement, replaced
from lsp_server.edits.refactoring.revision import Revision
from lsp_server.workspace.text import line_starts


@pytest.mark.parametrize("seed", range(20))
def test_the_diff_the_editor_edits_and_the_bytes_all_give_the_new_text(project, seed):
    chance = random.Random(seed)
    old = [f"line {chance.randrange(15)} 😀" for _ in range(30)]
    new = list(old)
    for _ in range(4):
        start = chance.randrange(len(new))
        new[start : start + chance.randrange(3)] = [f"line {chance.random()}"] * chance.randrange(3)
    before, after = ("\n".join(lines) + chance.choice(["", "\n"]) for lines in (old, [*new, "end"]))
    revision, starts = Revision("a.py", before, after), line_starts(before)
    replacements = [
        Replacement(
            starts[span.start_line - 1] + span.start_col, starts[span.end_line - 1] + span.end_col, text
        )
        for span, text in revision.replacements()
    ]
    assert replaced(before, replacements) == after
    assert revision.applied_to(before.replace("\n", "\r\n").encode()) == after.replace("\n", "\r\n").encode()
    project.write({"a.py": before.encode(), "patch": revision.diff().encode()}).git("apply", "patch")
    assert (project.root / "a.py").read_bytes() == after.encode()
