# ruff: noqa
"""None that a function returns, or that is passed to one."""

import os
import re

from flask import request

WORD = re.compile(r"\w+")


def find(users, name):
    for user in users:
        if user.name == name:
            return user


def get(table, key, required=True):
    if key in table:
        return table[key]
    if required:
        raise KeyError(key)
    return None


def upper(text):
    return None if text is None else text.upper()


def parsed(text, parser):
    if text.isdigit():
        return int(text)
    parser.fail("not a number")


def title(user):
    return user.title  # proven: null_deref


def careful(user):
    return user.title if user else ""


def callers(users, table, name):
    find(users, name).greet()  # proven: null_deref
    get(table, "a").run()
    get(table, "b", required=False).run()  # proven: null_deref
    upper(name).strip()
    parsed(name, table).bit_length()
    careful(None)
    title(None)


def guarded_callers(users, name):
    if user := find(users, name):
        user.greet()
    if exists(users, name):
        find(users, name).greet()


class Store:
    def lookup(self, key):
        if key in self.rows:
            return self.rows[key]
        return None

    def current(self):
        if self.is_open:
            return self.rows[0]

    def hook(self, key):
        return None

    def use(self, key):
        self.current().run()
        self.hook(key).run()
        return self.lookup(key).name  # proven: null_deref


class Special(Store):
    def hook(self, key):
        return make(key)


def with_an_instance(key):
    return Store().lookup(key)["name"]  # proven: null_deref


def libraries(text, table: dict):
    re.match("a", text).group()  # inferred: null_deref
    WORD.search(text).group()  # inferred: null_deref
    os.environ.get("HOME").split()  # inferred: null_deref
    request.args.get("name").strip()  # inferred: null_deref
    table.get("a").run()  # inferred: null_deref
    next(iter(text), None).upper()  # inferred: null_deref


def libraries_used_with_care(text, table: dict, session):
    os.environ.get("HOME", "").split()
    session.get("url").json()
    if "a" in table:
        table.get("a").run()
    if re.match("a", text):
        re.match("a", text).group()
    {"a": make()}.get("a").run()


def unit_of(header):
    unit, equals, _ = header.partition("=")
    if not equals:
        return None
    return unit


def parsed(header):
    unit_of(header).upper()  # proven: null_deref
    unit_of("bytes=1").upper()  # inferred: null_deref


def signed_in():
    if "id" in request.cookies:
        return make()
    return None


def profile():
    return signed_in().name  # inferred: null_deref


@login_required
def private_profile():
    return signed_in().name


def tested_after_a_long_expression():
    user = unit_of(request.args["account"].strip().lower().split("@")[0].title())
    if hasattr(user, "blocks"):
        user.blocks.all()


def handler_for(kind):
    if kind == "tag":
        return make()
    if kind == "note":
        return make()
    return None


def after_every_case(kind):
    handler_for(kind).run()  # inferred: null_deref
    handler_for("other").run()  # proven: null_deref
    handler_for("tag").run()


def after_every_type(key):
    sheet = None
    if isinstance(key, int):
        sheet = make()
    elif isinstance(key, str):
        sheet = make()
    sheet.read()  # inferred: null_deref


def title_of(document):
    if isinstance(document, Draft):
        return None
    return document.title


def of_an_unknown_type(job):
    title_of(job.document).upper()  # inferred: null_deref


def in_a_handler(session):
    response = None
    try:
        response = session.fetch()
        response.raise_for_status()
    except HTTPError:
        response.close()  # inferred: null_deref
    except Exception:
        response.close()  # proven: null_deref


def fail(reason):
    raise RuntimeError(reason)


def fail_login():
    return fail("login")


def after_a_call_that_hands_on_its_failure(page):
    found = make(page)
    if found is None:
        fail_login()
    found.group(1)


def given_one_or_the_other(path, source):
    if path is None and source:
        path = source.path
    return path.upper()  # inferred: null_deref


def last_named(users, name):
    found = None
    for user in users:
        if user.name == name:
            found = user
    return found


def after_a_search_elsewhere(users, name):
    last_named(users, name).greet()  # proven: null_deref


def fetched(url, **options):
    reply = make(url)
    if reply.status == 404 and options.pop("optional", False):
        return None
    return reply.body


def with_options(url, flag):
    fetched(url).decode()
    fetched(url, optional=False).decode()
    fetched(url, optional=True).decode()  # proven: null_deref
    fetched(url, optional=flag).decode()  # proven: null_deref


BACKENDS = {}


def backend(name):
    made = BACKENDS.get(name)
    if made is None:
        return None
    return made()


def listed_backend(name):
    if name not in BACKENDS:
        return None
    return BACKENDS[name]


def from_a_registry(name):
    backend("mail").send()  # inferred: null_deref
    listed_backend("mail").send()  # inferred: null_deref
    backend(name).send()  # proven: null_deref


def message_of(data):
    if data.get("kind") in ("poll", "event"):
        return None
    return make(data)


def message_if_note(data):
    if data["kind"] != "note":
        return None
    return make(data)


def by_kind_of_data(data, other):
    message_of(data).save()  # heuristic: null_deref
    message_if_note(other).save()  # proven: null_deref
