import pytest

SHOP = {
    "views.py": """
        from flask import Flask, request

        from db import find

        app = Flask(__name__)


        @app.route("/search")
        def search():
            return str(find(request.args["name"]))
        """,
    "db.py": """
        import sqlite3

        PASSWORD = "hunter22"


        def find(name):
            cursor = sqlite3.connect("shop.db").cursor()
            return cursor.execute("SELECT * FROM items WHERE name = '" + name + "'").fetchall()
        """,
    "NOTES.md": """
        Searching is done by name.
        Ask ada@example.com about the index.
        """,
}


@pytest.fixture
def shop(project):
    """E100 (the query, high) depends on E110 (the view); E120 is a note of low relevance."""
    project.write(SHOP)
    project.run("flow.create", title="Fix the search", request="Make the query safe.")
    for rank, source, fields in (
        (110, "views.py::8,10", {"type": "context_definition", "tags": ["web"]}),
        (
            100,
            "db.py::3,8",
            {"type": "bug_investigation", "relevance": "high", "tags": ["sql"], "depends_on": [110]},
        ),
        (120, "NOTES.md::1,2", {"type": "documentation", "relevance": "low", "tags": ["docs"]}),
    ):
        project.run("evidence.add", source=source, why=f"The reason for {rank}", rank=rank, **fields)
    return project
