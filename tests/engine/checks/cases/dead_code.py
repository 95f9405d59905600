# ruff: noqa
"""Statements that never run, one claim for each run of them."""

import sys
from typing import TYPE_CHECKING

DEBUG = False
level = 0

if TYPE_CHECKING:
    import os
if sys.platform == "win32" or DEBUG or level > 1:
    print("switched off on purpose")


def after_return(items):
    return items
    print("a")  # proven: dead_code
    print("b")


def after_each_arm(items):
    for item in items:
        if item:
            continue
        else:
            break
        item.run()  # proven: dead_code


def fail():
    raise SystemExit


def after_a_call(flag):
    if flag:
        fail()
        print("a")  # proven: dead_code
    if flag is None:
        sys.exit(1)
        return
    if flag == 0:
        sys.exit(2)
        raise RuntimeError("unreachable")
    sys.exit(0)
    print("b")  # proven: dead_code


def constant_conditions():
    size = 2 * 3
    if size > 10:
        print("large")  # proven: dead_code
    else:
        print("small")
    if False:
        print("never")  # proven: dead_code
    while True:
        work()
    print("done")  # proven: dead_code


def grows():
    size = 0
    while work():
        size += 1
    if size > 10:
        print("large")


def switches():
    verbose, RETRIES, use_cache = 0, 0, False
    if verbose or RETRIES > 0 or use_cache:
        print("switched off on purpose")


def empty_generator():
    return
    yield


def cleaned_up(lock):
    try:
        return work()
    finally:
        lock.release()


def swallowed(manager):
    with manager:
        raise ValueError
    print("the manager may swallow it")


def handler_in_readiness():
    try:
        pass
    except OSError:
        print("failed")


class Base:
    def run(self):
        raise NotImplementedError

    def refuse(self):
        raise PermissionError

    def start(self):
        self.run()
        self.refuse()
        print("a subclass decides")


class Allowed(Base):
    def refuse(self):
        pass


def deleted_on_the_way_out(queue):
    try:
        while True:
            queue.get()
    finally:
        del queue


def deleted_too_late(queue):
    return queue
    del queue  # proven: dead_code
