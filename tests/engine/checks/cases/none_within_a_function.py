# ruff: noqa
"""None is reported where a path brings it to a use, and not where conditions keep the two apart."""

import sys
import typing
from contextlib import suppress


def one_arm(flag):
    item = None
    if flag:
        item = make()
    return item.name  # proven: null_deref


def first_use_only(flag):
    item = make() if flag else None
    item.open()  # proven: null_deref
    item.close()


def each_use(flag):
    a = b = c = d = e = None
    if flag == 1:
        a, b, c, d, e = make()
    if flag == 2:
        return a[0]  # inferred: null_deref
    if flag == 3:
        return b()  # inferred: null_deref
    if flag == 4:
        return [x for x in c]  # inferred: null_deref
    if flag == 5:
        return len(d)  # inferred: null_deref
    return e + 1  # inferred: null_deref


def search(users, name):
    found = None
    for user in users:
        if user.name == name:
            found = user
            break
    return found.id  # inferred: null_deref


def checked_and_used_anyway(user):
    if user is None:
        print("no user")
    return user.name  # proven: null_deref


def wrong_way_round(user):
    return user is None and user.name  # proven: null_deref


def cleanup():
    connection = None
    try:
        connection = connect()
    finally:
        connection.close()  # proven: null_deref


def optional(items=None):
    items.append(1)  # inferred: null_deref


def independent(a, b):
    item = make() if a else None
    if b:
        item.run()  # inferred: null_deref


def correlated(flag, mode, size):
    a = make() if flag else None
    b = make() if mode in ("r", "w") else None
    c = make() if size > 5 else None
    if flag:
        a.run()
    if mode == "r":
        b.run()
    if size >= 10:
        c.run()


def correlated_by_a_flag(items):
    best, seen = None, False
    for item in items:
        best, seen = item, True
    if seen:
        best.run()


def not_empty(items):
    last = None
    if not items:
        return
    for item in items:
        last = item
    last.run()


def previous_round(items):
    previous = None
    for position, item in enumerate(items):
        if position > 0:
            previous.link(item)
        previous = item


def tied_out_of_sight(self):
    item = make() if self.is_ready else None
    if self.has_started:
        item.run()


def guards(flag):
    a = make() if flag else None
    if a is not None and a.run():
        pass
    b = (make() if flag else None) or make()
    c = make() if flag else None
    if isinstance(c, str):
        c.upper()
    d = make() if flag else None
    if is_valid(d):
        d.run()
    e = make() if flag else None
    assert e is not None
    return b.name, e.name


def fail(message):
    print(message)
    sys.exit(1)


def stopped(user, parser):
    if user is None:
        fail("no user")
    user.run()
    if parser.found is None:
        parser.load()
    parser.found.run()


def stopped_out_of_sight(user, parser):
    if user is None:
        parser.error("no user")
    user.run()


def expected(flag):
    item = make() if flag else None
    with suppress(AttributeError):
        item.run()
    other = make() if flag else None
    try:
        return other.name
    except AttributeError:
        return ""


def assigned_in_with(lock):
    item = None
    with lock:
        item = make()
    item.run()


def defaulted(items=None):
    if items is None:
        items = []
    items.append(1)


def only_for_the_type_checker(flag):
    item = None if flag else make()
    if typing.TYPE_CHECKING:
        item.name


def last_match(users, name):
    found = None
    for user in users:
        if user.name == name:
            found = user
    return found.id  # inferred: null_deref


def used_in_the_first_round(items):
    previous = None
    for item in items:
        previous.link(item)  # proven: null_deref
        previous = item


def past_an_unrelated_loop(flag, items):
    item = make() if flag else None
    for other in items:
        other.run()
    item.run()  # proven: null_deref
