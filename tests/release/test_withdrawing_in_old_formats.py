"""Any stored verdict can be withdrawn, under whatever type, tool or format it was given."""

import shutil
from pathlib import Path

import pytest

from lsp_server.claims.inputs import Query

FORMATS = Path(__file__).parent / "formats"


def judged(project):
    judgement = project.session.checker.check(Query(configured=True))
    return [claim.id for claim in judgement.claims if judgement.verdict(claim.id)]


@pytest.mark.parametrize(
    "sample", ["v1/with_both_linters", "v1/before_new_types", "v2/before_new_types", "v1/with_shared_state"]
)
def test_no_other_verdict_takes_the_place_of_a_withdrawn_one(project, sample):
    shutil.copytree(FORMATS / sample, project.root, dirs_exist_ok=True)
    before = judged(project)
    for name in before[:: max(len(before) // 6, 1)]:
        if name in judged(project):
            project.run("feedback.withdraw", id=name)
            assert name not in judged(project)
    if left := judged(project):
        project.run("feedback.withdraw", id=left)
    assert before and not judged(project)
