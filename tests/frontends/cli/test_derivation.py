"""The command line against a table of its own, so that each mark is seen doing its job."""

import io
from typing import Annotated, Any, Literal

import pytest
from pydantic import BeforeValidator, Field

from lsp_server.contracts.base import Result
from lsp_server.contracts.callers import FrontEnd
from lsp_server.contracts.errors import ClaimantError, InputNeeded
from lsp_server.contracts.grades import Severity
from lsp_server.operations.operation import Operation
from lsp_server.operations.request import Cli, Metavar, Request, Short


class EchoRequest(Request):
    """Says back what it was asked."""

    paths: Annotated[list[str], Cli.POSITIONAL, Cli.FINDS_ROOT] = Field(default=[], description="Where.")
    source: Annotated[str, Cli.PATH] | None = None
    template: Annotated[list[str], Cli.PATH_OR_NAME] = []
    tags: Annotated[list[str], Cli.COMMA_SEPARATED, Short("-t")] = []
    with_: list[Literal["ruff", "bandit"]] = Field(default=[], alias="with")
    fail_on: Severity | Literal["never"] = Severity.MEDIUM
    least: Annotated[Severity | None, BeforeValidator(str.lower)] = None
    since: Annotated[str | None, Metavar("REV")] = None
    budget: int = Field(default=5, ge=1)
    no_cache: bool = False
    smart: bool = True
    params: dict[str, str] = {}
    spec: Annotated[Any, Cli.JSON_FILE] = None
    uri: Annotated[str | None, Cli.HIDDEN] = None
    format: Literal["text", "sarif"] = "text"
    act: str = ""
    answer: Any = None


class Echo(Result):
    given: dict[str, Any]
    root: str
    store: str

    def exit_status(self):
        return int(self.given.get("act") == "no")


def echo(session, request: EchoRequest, reporter) -> Echo:
    faults = {
        "refuse": ClaimantError("It \x1b[2Jcannot be.", "Try another.", field="act"),
        "crash": KeyError("oops"),
        "interrupt": KeyboardInterrupt(),
    }
    if request.act in faults:
        raise faults[request.act]
    if request.act in ("ask", "choose") and request.answer is None:
        choices = {"Keep": False, "Delete": True} if request.act == "choose" else None
        raise InputNeeded("Which?", "Pass --answer.", field="answer", choices=choices)
    if request.act == "talk":
        reporter.say("A note.")
        reporter.stream("A reply")
    workspace = session.workspace
    given = request.model_dump(mode="json", exclude_unset=True, exclude={"format"})
    return Echo(given=given, root=str(workspace.root), store=str(workspace.store))


@pytest.fixture(autouse=True)
def table(monkeypatch):
    rows = [
        Operation("echo", "Say it back.", "echoes.echo:echo"),
        Operation("evidence.say_back", "Say it back.", "echoes.echo:echo"),
        Operation("agents_only", "Not for people.", "echoes.echo:echo", frozenset({FrontEnd.MCP})),
    ]
    for row in rows:
        vars(row)["function"] = echo
    monkeypatch.setattr("lsp_server.operations.table.OPERATIONS", rows)


def test_only_what_was_typed_is_passed(cli):
    assert cli("echo", "--format", "json").json["given"] == {}


def test_each_kind_of_field(cli):
    typed = "-t a,b --tags c --with ruff --with bandit --fail-on never --budget 7 --no-cache --no-smart"
    assert cli("echo", *typed.split(), "--params", "k=v=w").json["given"] == {
        "tags": ["a", "b", "c"],
        "with": ["ruff", "bandit"],
        "fail_on": "never",
        "budget": 7,
        "no_cache": True,
        "smart": False,
        "params": {"k": "v=w"},
    }


def test_a_field_that_reads_more_spellings_gets_them(cli):
    assert cli("echo", "--least", "High").json["given"] == {"least": "high"}
    assert cli("echo", "--fail-on", "High").status == 2


def test_groups_and_their_alias(cli):
    assert cli("e", "say-back", "--since", "x").json == cli("evidence", "say-back", "--since", "x").json
    assert "There is no command 'agents-only'" in cli("agents-only").err
    assert "Did you mean 'say-back'?" in cli("e", "sayback").err


def test_help_comes_from_the_request(cli):
    shown = " ".join(cli("echo", "--help").out.split())
    for expected in ("Says back what", "PATHS Where.", "--since REV", "[text|sarif|json]", "Default: medium"):
        assert expected in shown
    assert "--uri" not in shown


def test_paths_start_from_the_current_folder(cli, project, monkeypatch):
    project.write({"claimant.toml": "", "app/db.py": "", "app/own.toml": ""})
    monkeypatch.chdir(project.root / "app")
    done = cli("echo", "--source", "db.py::1,2", "--template", "xss", "--template", "own.toml").json
    assert done["root"] == str(project.root)
    assert done["given"]["source"] == str(project.root / "app" / "db.py::1,2")
    assert done["given"]["template"] == ["xss", str(project.root / "app" / "own.toml")]


def test_a_path_that_is_only_under_the_named_root(cli, project):
    project.write({"other/db.py": ""})
    done = cli("echo", "--root", "other", "--source", "db.py::1,2").json
    assert done["given"]["source"] == str(project.root / "other" / "db.py::1,2")


@pytest.mark.parametrize(
    ("paths", "root"),
    [(["marked/deep/a.py"], "marked"), (["bare/x/a.py"], "bare/x"), (["bare/x/a.py", "bare/y"], "bare")],
)
def test_the_workspace_is_found_from_the_paths(cli, project, paths, root):
    files = ("marked/claimant.toml", "marked/deep/a.py", "bare/x/a.py", "bare/y/b.py")
    project.write(dict.fromkeys(files, ""))
    assert cli("echo", *paths).json["root"] == str(project.root / root)


@pytest.mark.parametrize("position", [0, 1, 2])
def test_root_and_store_go_before_or_after_the_command(cli, project, position):
    project.write({"inner/a.py": ""})
    words = ["e", "say-back"]
    words[position:position] = ["--root", "inner", "--store", "kept"]
    done = cli(*words).json
    assert (done["root"], done["store"]) == (str(project.root / "inner"), str(project.root / "kept"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_comes_from_a_file_or_standard_input(cli, project, encoding):
    data = '{"season": "봄"}\r\n'.encode(encoding)
    project.write({"spec.json": data})
    assert cli("echo", "--spec", "spec.json").json["given"]["spec"] == {"season": "봄"}
    assert cli("echo", "--spec", "-", stdin=data).json["given"]["spec"] == {"season": "봄"}


def test_exit_statuses(cli):
    acts = ("", "no", "refuse", "crash", "interrupt")
    assert [cli("echo", "--act", act).status for act in acts] == [0, 1, 2, 2, 130]


def test_an_error_names_the_cause_and_the_next_step_without_driving_the_terminal(cli):
    assert cli("echo", "--act", "refuse")[1:] == ("", "error: It \\x1b[2Jcannot be.\n  Try another.\n")
    assert "--budget: Input should be greater" in cli("echo", "--budget", "0").err


@pytest.mark.parametrize(
    ("words", "code"),
    [
        (["--act", "refuse"], "VALIDATION_ERROR"),
        (["--act", "crash"], "INTERNAL_ERROR"),
        (["--act", "ask"], "INPUT_NEEDED"),
        (["--no-such-flag"], "VALIDATION_ERROR"),
        (["--spec", "absent.json"], "NOT_FOUND"),
    ],
)
def test_errors_are_structured_in_json(cli, words, code):
    done = cli("echo", *words, "--format", "json")
    assert (done.status, done.json["error_code"]) == (2, code)
    assert done.json["suggested_fixes"]


def test_output_goes_to_a_file_which_a_failure_leaves_alone(cli, project):
    assert cli("echo", "--since", "é", "-o", "out/result.json").out == ""
    written = (project.root / "out/result.json").read_text("utf-8")
    assert '"since": "é"' in written
    cli("echo", "--act", "refuse", "-o", "out/result.json")
    assert (project.root / "out/result.json").read_text("utf-8") == written


def test_json_output_holds_nothing_but_the_result(cli):
    done = cli("echo", "--act", "talk", "--since", "\x9b2J\u202e", "--format", "json")
    assert done.json["given"]["since"] == "\x9b2J\u202e"
    assert done.out.isascii()
    assert done.err == "A note.\nA reply\n"


def test_no_question_without_a_terminal(cli):
    done = cli("echo", "--act", "ask", stdin="an answer\n")
    assert done.status == 2
    assert "Pass --answer." in done.err


@pytest.mark.parametrize(
    ("act", "typed", "answer"),
    [("ask", "\n because \n", "because"), ("choose", "9\n2\n", True), ("choose", "keep\n", False)],
)
def test_questions_at_a_terminal(cli, monkeypatch, act, typed, answer):
    monkeypatch.setattr("lsp_server.frontends.cli.terminal.is_terminal", lambda _: True)
    assert cli("echo", "--act", act, stdin=typed).json["given"]["answer"] == answer
    assert "cancelled" in cli("echo", "--act", act, stdin="").err


def test_a_bar_is_drawn_only_for_slow_work_and_then_erased(monkeypatch):
    from lsp_server.frontends.cli import terminal

    screen, clock = io.StringIO(), iter([0, 0.1, 1])
    screen.isatty = lambda: True
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr("sys.stderr", screen)
    with monkeypatch.context() as patch:
        patch.setattr(terminal.time, "monotonic", lambda: next(clock))
        reporter = terminal.TerminalReporter(stream_as_result=False)
        for done in (1, 2, 4):
            reporter.progress("Parsing", done, 4)
    assert screen.getvalue() == f"\r\x1b[KParsing {'━' * 12}{'─' * 12} 2/4\r\x1b[K"


def test_the_overview_lists_each_command_once_under_its_heading(cli):
    shown = " ".join(cli("--help").out.split())
    assert "Evidence: evidence Keep spans" in shown
    assert shown.endswith("Other: echo Say it back.")
    assert (cli("e").status, "say-back  Say it back." in cli("e").err) == (2, True)
    assert cli("--version").out.startswith("claimant 0.")
