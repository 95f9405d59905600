"""What a person has decided about a claim outlasts a change of its severity."""

import pytest

MAKER = "import random\n\ndef draw():\n    return random.random()\n"
USER = "from maker import draw\n\ntoken = draw()\n"
EXAMPLE = "import requests\n\nrequests.get('https://shop.example', verify=False)\n"
CHANGES = [
    pytest.param({"maker.py": MAKER}, {"app.py": USER}, id="use"),
    pytest.param({"app.py": "", "examples/net.py": EXAMPLE}, {"app.py": "import examples.net"}, id="place"),
]


@pytest.mark.parametrize(("files", "change"), CHANGES)
@pytest.mark.parametrize("reason", ["Baseline", "Rejected"])
def test_a_claim_stays_suppressed(project, files, change, reason):
    (before,) = project.write(files).run("check").claims
    if reason == "Baseline":
        project.run("baseline")
    else:
        project.run("feedback.reject", id=before.id, why="Known.")

    (after,) = project.write(change).run("check").claims

    assert before.severity == "low" != after.severity
    assert after.id == before.id
    assert after.suppression_reason.startswith(reason)


def test_the_severity_setting_wins(project):
    settings = 'severity = { weak_random = "high", tls_verification_off = "high" }'
    project.write({"maker.py": MAKER, "examples/net.py": EXAMPLE, "claimant.toml": settings})
    assert [claim.severity for claim in project.run("check").claims] == ["high", "high"]
