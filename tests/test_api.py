import pytest

from lsp_server import api

APP = "import os\nfrom flask import request\n\ndef view():\n    os.system(request.args['c'])\n"


def test_the_whole_loop(project):
    project.write({"app.py": APP, "claimant.toml": 'test_command = ["x"]'})
    heard = []
    session = api.Project(project.root, on_message=heard.append)
    checked = session.run("check", paths=[project.root / "app.py"], with_=[])
    assert ([claim["type"] for claim in checked["claims"]], checked.exit_status) == (["command_injection"], 1)
    assert "claimant trust" in heard[-1]

    session.run("evidence.add", source="app.py::4,5", why="Input reaches a shell.")
    bundle = session.run("flow.assemble")["bundle_path"]
    assert api.run("verify", root=project.root, bundle=bundle)["ok"]

    project.write({"claimant.toml": 'exclude = ["app.py"]'})
    assert session.run("check").exit_status == 0


def test_failures_are_one_family(project):
    project.write({"app.py": APP})
    with pytest.raises(api.InputNeeded) as asked:
        api.run("evidence.add", root=project.root, source="app.py::4,5")
    assert asked.value.field == "why"
    with pytest.raises(api.ClaimantError, match="Try check") as refused:
        api.run("chek", root=project.root)
    assert refused.value.code is api.ErrorCode.NOT_FOUND
    with pytest.raises(api.ClaimantError, match="not valid: colour"):
        api.run("doctor", root=project.root, colour=True)


def test_every_public_name_exists():
    assert [name for name in api.__all__ if not hasattr(api, name)] == []
    assert {"check", "evidence.add", "policy.match"} <= api.operations().keys()
