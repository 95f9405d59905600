"""How many routes of production applications are listed with the right whole path.

usage: python -m tests.benchmarks.routes CHECKOUTS ENVIRONMENTS [NAME...]

CHECKOUTS is as for `precision.py`. ENVIRONMENTS holds, under the same names, a virtual environment with each
application's dependencies. The truth is the framework's own route table, so this imports a copy of each
application, which runs its code. It starts no server. A route is one method at one path.
Exits with 1 under 95%.
"""

import argparse
import os
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.engine.resolve.routes.tables import endpoints_in, own_table

TARGET = 0.95
OFFLINE = """
import sys
def refuse(event, given):
    is_lookup = event == "socket.getaddrinfo" and given[0] != "127.0.0.1"
    if is_lookup or event in ("socket.connect", "socket.sendto"):
        raise OSError("the benchmark allows no connection")
sys.addaudithook(refuse)
"""
DJANGO = "import django, django.urls; django.setup(); served = [django.urls.get_resolver()]"

# Each application's own way to build its routes, up to where it would listen or need a database server.
LOADERS = {
    "CTFd": (
        {"DATABASE_URL": "sqlite://", "UPDATE_CHECK": "false"},
        "import CTFd; served = [CTFd.create_app()]",
    ),
    "bookwyrm": (
        {
            "DJANGO_SETTINGS_MODULE": "bookwyrm.settings",
            "SECRET_KEY": "k" * 50,
            "DOMAIN": "localhost",
            "DEBUG": "false",
        }
        | dict.fromkeys(("EMAIL_HOST", "EMAIL_HOST_USER", "EMAIL_HOST_PASSWORD"), ""),
        DJANGO,
    ),
    "calibre-web": (
        {},
        "import sys, cps, cps.main; sys.argv[1:] = []; cps.web_server.start = lambda: True\n"
        "cps.updater_thread.start = lambda: None\n"
        "type(cps.config).config_kobo_sync = property(lambda self: True, lambda self, value: None)\n"
        "try: cps.main.main()\nexcept SystemExit: served = [cps.app]",
    ),
    "changedetection.io": (
        {"DISABLE_VERSION_CHECK": "true", "FETCH_WORKERS": "1"},
        "import os, threading; threading.Thread.start = lambda self: None; os.mkdir('data')\n"
        "from changedetectionio import flask_app, store\n"
        "data = store.ChangeDetectionStore('data', include_default_watches=False)\n"
        "served = [flask_app.changedetection_app({'datastore_path': 'data', 'batch_mode': False}, data)]\n"
        "served.append(flask_app.socketio_server)",
    ),
    "dispatch": (
        {
            "DATABASE_HOSTNAME": "localhost",
            "DATABASE_CREDENTIALS": "a:b",
            "STATIC_DIR": "",
            "DISPATCH_ENCRYPTION_KEY": "k",
            "DISPATCH_JWT_SECRET": "k",
        },
        "import sys; sys.path.insert(0, 'src')\n"
        "from dispatch.plugins.base import plugins\n"
        "from dispatch.plugins.dispatch_slack.plugin import SlackConversationPlugin as plugin\n"
        "plugins.register(plugin)\n"
        "import dispatch.main; served = [dispatch.main.app]",
    ),
    "healthchecks": ({"DJANGO_SETTINGS_MODULE": "hc.settings"}, DJANGO),
    "jupyterhub": (
        {},
        "from jupyterhub.app import JupyterHub\n"
        "hub = JupyterHub(); hub.db = None; hub.tornado_settings = {}\n"
        "hub.init_handlers(); hub.init_tornado_application(); served = [hub.tornado_application]",
    ),
    "redash": (
        {"REDASH_COOKIE_SECRET": "k", "REDASH_SECRET_KEY": "k"},
        "import redash; redash.redis_connection.get = lambda key: None\nserved = [redash.create_app()]",
    ),
}


def true_routes(checkout, environment):
    variables, statements = LOADERS[checkout.name]
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copytree(
            checkout, Path(folder) / "copy", symlinks=True, ignore=shutil.ignore_patterns(".git")
        )
        variables = {"PATH": os.environ["PATH"], "HOME": folder, **variables}
        return own_table(copy, OFFLINE + statements, environment / "bin" / "python", variables)


def outcomes(truth, endpoints):
    """Each true route's, and then the listed routes that are in no true one's place."""
    true_paths = {path for _, path, _, _ in truth}
    for method, path, handler, _ in sorted({(*row[:3], "") for row in truth}):
        fitting = [one for one in endpoints if method in (*one.methods, "*")]
        same = [one for one in fitting if one.handler and one.handler.short_name == handler]
        if found := [one for one in fitting if one.path == path]:
            outcome = (
                "right" if not handler or any(one in same for one in found) else "right, by another name"
            )
        elif any(one.path and one.path not in true_paths for one in same):
            outcome = "wrong"
        else:
            outcome = "no path" if any(one.path is None for one in same) else "missing"
        yield outcome, f"{method} {path} {handler}"
    served = {(method, path) for method, path, _, _ in truth}
    for one in endpoints:
        if not any((method, one.path) in served for method in (*one.methods, "*")):
            yield "not in the table", f"{','.join(one.methods)} {one.path} {one.handler or one.library_view}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkouts", type=Path)
    parser.add_argument("environments", type=Path)
    parser.add_argument("names", nargs="*", default=list(LOADERS))
    options = parser.parse_args()
    total = Counter()
    for name in options.names:
        truth = true_routes(options.checkouts / name, options.environments.absolute() / name)
        found = list(outcomes(truth, endpoints_in(options.checkouts / name)))
        counts = Counter(outcome for outcome, _ in found)
        total += counts
        print(name, dict(counts))
        for outcome, route in found:
            if outcome != "right":
                print(f"  {outcome}: {route}")
    right, routes = (
        total["right"] + total["right, by another name"],
        total.total() - total["not in the table"],
    )
    print(f"{right} of {routes} routes are right: {right / routes:.1%}")
    return right < TARGET * routes


if __name__ == "__main__":
    sys.exit(main())
