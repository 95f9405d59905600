"""Ways in that depend on a setting or on a user's rows. `# reached` marks each sink that gets a claim."""

import re
import tomllib
from textwrap import dedent

import msgspec
import pytest

from lsp_server.contracts.settings import Settings
from lsp_server.engine import analyser
from lsp_server.engine.engine import Engine
from lsp_server.engine.facts import Options
from lsp_server.engine.models.library import Library
from lsp_server.engine.models.library_file import LibraryFile
from lsp_server.engine.models.loading import shipped_libraries, shipped_templates
from lsp_server.engine.resolve.routes.syntax import admits_two_slashes
from lsp_server.workspace.snapshot import Snapshot, SourceFile

LIBRARY = """
    ## shop/__init__.py
    from shop._core import convert, _render as render, Store
    ## shop/_core.py
    import os
    def convert(name, times: int):
        os.system(f"sleep {times}")
        os.system(name)  # reached
    def _render(name): os.system(name)  # reached
    def internal(name): os.system(name)
    class _Base:
        def inherited(self, name): os.system(name)  # reached
        def replaced(self, name): os.system(name)
    class Store(_Base):
        def __init__(self, folder): self.folder = folder
        def scan(self): os.system(self.folder)  # reached
        def replaced(self, name): pass
        def _private(self, name): os.system(name)
    ## shop/tools.py
    import os
    __all__ = ["listed"]
    class Engine:
        def start(self, name): os.system(name)
    def listed(engine: Engine, **options):
        os.system(engine.program)
        os.system(options["tool"])  # reached in tools
        def inner(name): os.system(name)
    def unlisted(name): os.system(name)
    ## tests/helpers.py
    import os
    def helper(name): os.system(name)
    ## examples/demo_app.py
    import os
    def shown(name): os.system(name)
    ## setup.py
    import os
    def build(name): os.system(name)
"""

HOME_MADE = """
    ## shop/__init__.py
    ## shop/web.py
    def command(name): return lambda function: function
    def register(path, function): pass
    class Base:
        def route(self, path): return lambda function: function
    class App(Base): pass
    class Job: pass
    app = App()
    ## shop/views.py
    import os
    from . import web
    from .web import Job, app, command
    @command("a")
    def decorated(name): os.system(name)  # reached
    @app.route("/<name>/<int:number>")
    def routed(incoming, name, number):
        os.system(f"sleep {number}")
        os.system(name)  # reached
        os.system(incoming.query["a"])  # reached
        os.system(incoming.server)
        return name  # reached
    def called(name): os.system(name)  # reached
    web.register("/b", called)
    class Middle(Job): pass
    class Export(Middle):
        def perform(self, name): os.system(name)  # reached
        def helper(self, name): os.system(name)
    def register(path, function): pass
    def elsewhere(name): os.system(name)
    register("/c", elsewhere)
"""

HOME_MADE_ROWS = """
[[entry]]
name = "shop"
decorator = "shop.web.command"
call = "shop.web.register"
base = "shop.web.Job"
methods = "perform"
inputs = "all"

[[entry]]
name = "shop"
decorator = "shop.web.App.route"
request = "shop.web.Request"
inputs = "routed"
returns = "html"

[[source]]
attribute = "shop.web.Request.query"
"""


def snapshot_of(text):
    _, *parts = re.split(r"^## (\S+)\n", dedent(text), flags=re.MULTILINE)
    return Snapshot({path: SourceFile.of(code) for path, code in zip(parts[::2], parts[1::2], strict=True)})


def marked(snapshot, mark):
    lines = ((path, *pair) for path, file in snapshot.files.items() for pair in enumerate(file.lines, 1))
    return {(path, number) for path, number, line in lines if re.search(mark, line)}


def reached(engine, snapshot):
    findings = engine.analyse(snapshot).findings
    return {(one.span.file_path, one.span.start_line) for one in findings if one.basis != "heuristic"}


@pytest.mark.parametrize(
    ("setting", "mark"),
    [
        (True, "# reached"),
        (["shop"], "# reached$"),
        (["shop.t*"], "# reached in tools"),
        (["other.*"], "nothing"),
        (False, "nothing"),
    ],
)
def test_the_setting_makes_sources_of_what_the_chosen_modules_export(setting, mark):
    snapshot = snapshot_of(LIBRARY)
    options = Options(untrusted_public_api=Settings(untrusted_public_api=setting).public_modules)
    assert reached(Engine(options), snapshot) == marked(snapshot, mark)


def test_an_edit_of_a_package_changes_what_is_public():
    engine = Engine(Options(untrusted_public_api=("shop",)))
    assert reached(engine, snapshot_of(LIBRARY))
    assert not reached(engine, snapshot_of(LIBRARY.replace("convert, _render as render, Store", "os")))


def test_a_stored_analysis_is_not_used_under_another_setting(tmp_path):
    snapshot = snapshot_of(LIBRARY)
    for modules, mark in (((), "nothing"), (("*",), "# reached"), ((), "nothing")):
        engine = Engine(Options(untrusted_public_api=modules), tmp_path)
        assert reached(engine, snapshot) == marked(snapshot, mark)
        engine.store()


def test_an_entry_may_name_the_decorators_functions_and_bases_of_the_workspace(monkeypatch):
    snapshot = snapshot_of(HOME_MADE)
    assert not reached(Engine(Options()), snapshot)
    own = msgspec.convert(tomllib.loads(HOME_MADE_ROWS), LibraryFile)
    library = Library(list(shipped_templates()), [], [*shipped_libraries(), own])
    monkeypatch.setattr(analyser, "library_for", lambda options: library)
    assert reached(Engine(Options()), snapshot) == marked(snapshot, "# reached")


@pytest.mark.parametrize(
    "route",
    [".*/", "^(.*)$", "/(.+)", "/?(?P<rest>.*)", "<path:rest>", "/{rest:path}", "/{rest:.*}", "/<a:path>"],
)
def test_a_route_that_starts_with_any_text_admits_two_slashes(route):
    assert admits_two_slashes(route)


@pytest.mark.parametrize("route", ["", "/", "/a/(.*)", "/([^/]+)", "<name>/<path:rest>", "/{name}", r"/\.*"])
def test_a_route_that_starts_with_a_segment_does_not(route):
    assert not admits_two_slashes(route)
