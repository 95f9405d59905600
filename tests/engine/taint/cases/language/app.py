"""Data that travels through the features of the language."""

import asyncio
import contextlib
import functools
import os
import threading
from collections import defaultdict, namedtuple
from string import Template

from flask import request


def word():
    return request.args["word"]


def strings():
    w = word()
    os.system("echo %s" % w)  # claim: command_injection
    os.system("echo %(a)s" % {"a": w, "b": "x"})  # claim: command_injection
    os.system("echo %(b)s" % {"a": w, "b": "x"})
    os.system("sleep %d" % w)
    os.system("echo {1}".format(w, "x"))
    os.system("echo {name}".format(name=w))  # claim: command_injection
    os.system(" ".join(["echo", w.strip().lower()]))  # claim: command_injection
    os.system(Template("echo $a").substitute(a=w))  # claim: command_injection
    os.system("echo X".replace("X", w))  # claim: command_injection
    os.system(f"sleep {len(w)}")


def containers():
    w = word()
    first, *middle, last = "a", "b", w
    os.system(first)
    os.system(last)  # claim: command_injection
    parts = ["a", w]
    parts.insert(0, "b")
    os.system(parts[1])
    os.system(parts[-1])  # claim: command_injection
    nested = {"outer": {"given": w, "fixed": "a"}}
    os.system(nested["outer"]["fixed"])
    os.system({**nested["outer"]}.get("given"))  # claim: command_injection
    groups = defaultdict(list)
    groups["a"].append(w)
    os.system(groups["a"][0])  # claim: command_injection
    for key, value in {"a": w}.items():
        os.system(key)
        os.system(value)  # claim: command_injection
    for number, one in enumerate([w]):
        os.system(f"sleep {number}")
    Pair = namedtuple("Pair", "given fixed")
    pair = Pair(w, "a")
    os.system(pair.fixed)
    os.system(pair.given)  # claim: command_injection


def comprehensions():
    os.system([one.upper() for one in request.args.getlist("a")][0])  # claim: command_injection
    os.system(" ".join("?" for _ in request.args.getlist("a")))
    os.system(" ".join(map(str.strip, request.args.getlist("a"))))  # claim: command_injection
    os.system(" ".join(map(str, map(int, request.args.getlist("a")))))


def second(*values, **named):
    return values[1] + named["tail"]


def spreads():
    os.system(second(word(), "a", tail="b", other=word()))
    os.system(second(*["a", word()], **{"tail": "b"}))  # claim: command_injection


def runner(prefix):
    def run(rest):
        os.system(prefix + rest)  # claim: command_injection

    return run


def closures():
    runner(word())("a")
    kept = "a"

    def replace():
        nonlocal kept
        kept = word()

    os.system(kept)
    replace()
    os.system(kept)  # claim: command_injection
    os.system((lambda one, two: two)(word(), "a"))
    os.system((lambda one=word(): one)())  # claim: command_injection


def apply(function, value):
    return function(value)


def by_table(value):
    os.system(value)  # claim: command_injection


def by_thread(value):
    os.system(value)  # claim: command_injection


def by_partial(fixed, value):
    os.system(fixed)
    os.system(value)  # claim: command_injection


ACTIONS = {"run": by_table}


def functions_as_values():
    os.system(apply(lambda one: "a", word()))
    apply(os.getcwd, word())
    ACTIONS[request.args["action"]](word())
    threading.Thread(target=by_thread, args=(word(),)).start()
    functools.partial(by_partial, "a")(word())
    getattr(os, "sys" + "tem")(word())  # claim: command_injection


def as_number(function):
    @functools.wraps(function)
    def wrapper(value):
        return function(int(value))

    return wrapper


def with_word(function):
    def wrapper():
        return function(request.args["word"])

    return wrapper


@as_number
def sleep(value):
    os.system(f"sleep {value}")


@with_word
def injected(value):
    os.system(value)  # claim: command_injection


def decorators():
    sleep(word())


def words():
    yield "a"
    yield from [word()]


@contextlib.contextmanager
def holding(value):
    yield value


async def later(value):
    await asyncio.sleep(0)
    return value


async def generators_and_tasks():
    for one in words():
        os.system(one)  # claim: command_injection
    with holding(word()) as held, holding("a") as fixed:
        os.system(held)  # claim: command_injection
        os.system(fixed)
    given, fixed = await asyncio.gather(later(word()), later("a"))
    os.system(given)  # claim: command_injection
    os.system(fixed)


def matching():
    match request.get_json():
        case {"run": command}:
            os.system(command)  # claim: command_injection
    match word():
        case "date" | "uptime" as known:
            os.system(known)


def refuse(value):
    raise ValueError(value)


def exceptions():
    command = "a"
    try:
        refuse(word())
    except ValueError as error:
        os.system(str(error))  # claim: command_injection
        command = word()
    finally:
        os.system(command)  # claim: command_injection


def assigned_inside_a_statement():
    count = 1
    try:
        count = int(count) if (count := word()) else 1
        count = min(count, 9)
    except ValueError:
        pass
    os.system(f"head -n {count} log")  # claim: command_injection


def loops():
    one = two = "a"
    while os.getpid():
        os.system(one)  # claim: command_injection
        one, two = two, word()


def is_on(level):
    return level * 2 > 10


def constants():
    if is_on(3) or "b" in ("a", "c") or "abc".startswith("x"):
        os.system(word())
    if is_on(6):
        os.system(word())  # claim: command_injection


def even(value, depth):
    return value if depth == 0 else odd(value, depth - 1)


def odd(value, depth):
    return even(value + "a", depth - 1)


def recursion(depth):
    os.system(odd(word(), depth))  # claim: command_injection
