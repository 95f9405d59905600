import io

from lsp_server.frontends.cli.output import Output, display_width, styled


def terminal():
    screen = io.StringIO()
    screen.isatty = lambda: True
    return screen


def test_tables_align_wide_characters_and_keep_each_row_on_its_line(project):
    out = Output(project.workspace, None)
    out.table(
        [["봄", "a\nb"], [[styled("e\u0301", "bold"), "xy"], "\x1b[2J"]], header=["ID", "Why"], indent=1
    )
    assert out.text == " ID   Why\n 봄   a b\n e\u0301xy  \\x1b[2J\n"
    assert display_width("😀é") == 3


def test_colour_is_for_terminals_unless_the_environment_says_otherwise(project, monkeypatch):
    def shown(stream):
        out = Output(project.workspace, stream)
        out.line(styled("a", "bold red"))
        return out.text

    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert (shown(terminal()), shown(io.StringIO())) == ("\x1b[1;31ma\x1b[0m\n", "a\n")
    monkeypatch.setenv("FORCE_COLOR", "1")
    assert (shown(io.StringIO()), shown(None)) == ("\x1b[1;31ma\x1b[0m\n", "a\n")
    monkeypatch.setenv("NO_COLOR", "1")
    assert shown(terminal()) == "a\n"


def test_a_document_is_exact_except_on_a_terminal(project):
    piped, shown = Output(project.workspace, io.StringIO()), Output(project.workspace, terminal())
    for out in (piped, shown):
        out.document("a\x1b]0;title\x07\n")
    assert (piped.text, shown.text) == ("a\x1b]0;title\x07\n", "a\\x1b]0;title\\x07\n")
