import json
import sys

import pytest

from lsp_server.contracts.errors import Cancelled, ClaimantError
from lsp_server.contracts.progress import Reporter


@pytest.fixture
def agent(shop, claimant_home):
    """Configures a Python program as the agent."""

    def configure(program, *arguments, settings=""):
        command = [sys.executable, "-X", "utf8", "-uc", f"import os, sys, time\n{program}", *arguments]
        (claimant_home / "claimant.toml").write_text(f"agent_command = {json.dumps(command)}\n{settings}")
        shop.workspace.reload_settings()

    shop.run("flow.assemble", ask_findings=True)
    return configure


def replies(project):
    return [file.read_text("utf-8") for file in (project.root / "build/replies").glob("*")]


def test_the_agent_gets_the_prompt_and_its_reply_is_kept_with_the_digest(shop, cli, agent):
    agent("print(sys.argv[1]); sys.stdout.buffer.write(sys.stdin.buffer.read())", "$HOME; echo *")
    done = cli("flow", "submit")
    reply = "$HOME; echo *\n" + (shop.root / "build/prompt.mdctx").read_text("utf-8")
    assert done.out.replace("\r\n", "\n").startswith(reply)
    [kept] = replies(shop)
    assert f"bundle_digest: {shop.run('verify').digest}\n" in kept
    assert kept.endswith(reply)


def test_the_reply_is_shown_while_the_agent_still_runs(shop, agent):
    class Listener(Reporter):
        def stream(self, text):
            (shop.root / "heard").touch()

    agent(
        "os.write(1, b'Hi\\ncaf\\xc3')\n"
        "while not os.path.exists('heard'): time.sleep(0.01)\nos.write(1, b'\\xa9')",
        settings="agent_timeout = 30",
    )
    assert shop.client.reporting_to(Listener()).run("flow.submit", {}).reply == "Hi\ncafé"


def test_secrets_in_the_reply_are_masked_as_it_comes_wherever_it_is_cut(shop, cli, agent):
    shop.write({".env": "MAIL_PASSWORD=k9melon42tree\n"})
    body = "MIIEvQIBADANBg" + "kqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7"
    header = "-----BEGIN PRIVATE" + " KEY-----"
    reply = f'Set password = "swordfish"\n{header}\n{body}\nQx7=\n-----END PRIVATE KEY-----\nor k9melon42tree'
    agent("for one in sys.argv[1]: os.write(1, one.encode()); time.sleep(0.002)", reply)
    masked = (
        f'Set password = "********"\n{header}\n********\n********\n-----END PRIVATE KEY-----\nor ********'
    )
    assert cli("flow", "submit").out.startswith(masked)
    assert replies(shop)[0].endswith(masked)


def test_findings_in_the_reply_are_arbitrated(shop, cli, agent):
    found = {"type": "sql_injection", "file_path": "db.py", "start_line": 8, "reason": "Concatenated."}
    findings = [
        found | {"quote": 'cursor.execute("SELECT * FROM items WHERE name = \'" + name'},
        found | {"quote": "eval(x)"},
    ]
    agent("print('I found:', sys.argv[1])", json.dumps({"findings": findings}))
    assert '{"findings": []}' in (shop.root / "build/prompt.mdctx").read_text("utf-8")
    assert [outcome.status for outcome in shop.run("flow.submit").findings.outcomes] == [
        "confirmed",
        "ungrounded",
    ]
    assert "confirmed   db.py:8" in cli("flow", "submit").out


@pytest.mark.parametrize(
    ("ending", "cause"),
    [("sys.exit('no credit left')", "status 1: no credit left"), ("time.sleep(600)", "agent_timeout")],
)
def test_an_agent_that_fails_or_hangs_costs_none_of_its_reply(shop, agent, ending, cause):
    agent(f"print('So far')\n{ending}", settings="agent_timeout = 2")
    result = shop.run("flow.submit")
    assert result.exit_status() == 2
    assert cause in result.summary
    assert replies(shop)[0].endswith("complete: false\n-->\n\nSo far\n")


def test_cancelling_stops_the_agent_and_keeps_what_came(shop, agent):
    class Impatient(Reporter):
        has_heard = False

        def stream(self, text):
            self.has_heard = True

        def checkpoint(self):
            if self.has_heard:
                raise Cancelled

    agent("os.write(1, b'Hi\\nSo far'); time.sleep(600)")
    with pytest.raises(Cancelled):
        shop.client.reporting_to(Impatient()).run("flow.submit", {})
    assert replies(shop)[0].endswith("So far")


def test_a_bundle_that_fails_verification_is_not_sent(shop, agent):
    agent("open('ran', 'w')")
    (shop.root / "build/prompt.mdctx").write_text("Something else")
    with pytest.raises(ClaimantError, match="Verification failed"):
        shop.run("flow.submit")
    assert not (shop.root / "ran").exists()


def test_a_command_that_is_unset_untrusted_or_missing_says_what_to_do(shop):
    shop.run("flow.assemble")
    with pytest.raises(ClaimantError, match="No agent is configured"):
        shop.run("flow.submit")
    shop.write({"claimant.toml": 'agent_command = ["no-such-agent --flag"]'})
    with pytest.raises(ClaimantError, match="claimant trust"):
        shop.run("flow.submit")
    shop.run("trust")
    shop.workspace.reload_settings()
    with pytest.raises(ClaimantError, match="no such program"):
        shop.run("flow.submit")


@pytest.mark.parametrize("layout", ["markdown", "xml"])
@pytest.mark.parametrize(
    ("reply", "status"),
    [('{"findings": []}', 0), ('{"findings": [{"ty', 2), ("<think>The query", 2), ("", 2)],
)
def test_a_reply_without_the_whole_list_that_was_asked_for_is_not_clean(shop, agent, layout, reply, status):
    agent("print(sys.argv[1], end='')", reply)
    shop.run("flow.assemble", ask_findings=True, prompt_format=layout)
    result = shop.run("flow.submit")
    assert (result.exit_status(), "No findings" in result.summary) == (status, status == 0)


def test_prose_is_a_fine_reply_where_no_findings_were_asked_for(shop, agent):
    agent("print('Bind the name.')")
    shop.run("flow.assemble")
    assert shop.run("flow.submit").exit_status() == 0
