"""Real interpreters judge the grammars: in a text that is recognised, hostile input changes no structure."""

import html
import random
import sqlite3
import subprocess
from html.parser import HTMLParser

from lsp_server.engine.refute.proofs.contexts import command, markup, sql
from lsp_server.engine.refute.proofs.domain import Hole, has_hole


def recognised(grammar, start, pieces, count):
    chooser, found = random.Random(0), set()
    for _ in range(40_000):
        pattern = start + "".join(chooser.choices(pieces, k=chooser.randint(1, 6)))
        if has_hole(pattern) and not grammar(pattern):
            found.add(pattern)
    assert len(found) >= count
    return chooser.sample(sorted(found), count)


def filled(pattern, integer, word, text):
    values = {
        Hole.INTEGER: integer,
        Hole.WORD: word,
        Hole.HTML_ESCAPED: html.escape(text),
    }
    return "".join(values.get(character, character) for character in pattern)


def test_sqlite_reads_the_same_columns_whatever_the_input():
    database = sqlite3.connect(":memory:", cached_statements=0)
    database.execute("CREATE TABLE t (a, secret, owner)")

    def columns(text):
        read = set()
        database.set_authorizer(lambda action, table, column, *_: read.add(column) or sqlite3.SQLITE_OK)
        try:
            database.execute(f"{text} AND owner = 1")
        except sqlite3.Error:
            return None
        return read

    pieces = [" ", "-", "'", '"', "=", "1", " AND a = ", Hole.INTEGER, Hole.WORD, f"'{Hole.WORD}'"]
    valid = 0
    for pattern in recognised(sql.statement, "SELECT a FROM t WHERE a = ", pieces, 300):
        if plain := columns(filled(pattern, "1", "x", "")):
            valid += 1
            assert columns(filled(pattern, "-1", "secret", "")) == plain, pattern
    assert valid > 50


def test_the_shell_runs_no_file_that_input_names(tmp_path):
    (tmp_path / "jobs").mkdir()
    job = tmp_path / "jobs/upload.txt"
    job.write_text(": >ran")
    job.chmod(0o755)
    pieces = [" ", " ", "'", '"', "\\", "`", "$(", ")", "; ", "| ", "sh ", "cat ", f"jobs/{Hole.WORD}.txt"]
    for pattern in recognised(command.script, "cat ", pieces, 50):
        script = filled(pattern, "1", "upload", "")
        subprocess.run(script, shell=True, cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True)
        assert not (tmp_path / "ran").exists(), pattern


def test_a_page_keeps_its_tags_attributes_and_schemes():
    def structure(text):
        tags, parser = [], HTMLParser()
        parser.handle_starttag = lambda tag, attributes: tags.append(
            (tag, [(name, name == "href" and value.startswith("javascript")) for name, value in attributes])
        )
        parser.feed(text)
        return tags

    pieces = [" title=", ' title="', ' href="', "/?", '"', "'", ">", '">', "<b>", "<", Hole.HTML_ESCAPED]
    for pattern in recognised(markup.html, "<a", pieces, 30):
        hostile = filled(pattern, "1", "x", "javascript:a onclick=b \"'><script>")
        assert structure(hostile) == structure(filled(pattern, "1", "x", "plain")), pattern
