# ruff: noqa
"""Tests that the engine cannot read, each beside one that does not stand in the input's way."""

import os
import re
from pathlib import Path
from urllib.parse import urlparse

import vetting
from flask import abort, redirect, request

from company import settings


def by_a_library():
    name = request.args["name"]
    if not vetting.is_plain(name):
        os.system(name)  # proven: command_injection
        abort(400)
    os.system(name)  # inferred: command_injection can pass this test


def by_a_test_that_objects():
    name = request.args["name"]
    if vetting.is_forbidden(name):
        os.system(name)  # proven: command_injection
        return
    os.system(name)  # inferred: command_injection can pass this test


def by_raising():
    name = request.args["name"]
    os.system(name)  # proven: command_injection
    vetting.validate(name)
    os.system(name)  # inferred: command_injection can pass this test


def by_raising_only_sometimes(strict):
    name = request.args["name"]
    if strict:
        vetting.validate(name)
    os.system(name)  # proven: command_injection


def by_a_comparison_with_a_setting():
    target = Path("/srv") / request.args["name"]
    if target.absolute().parent != settings.FOLDER:
        abort(400)
    open(target)  # inferred: path_traversal can pass this test


def or_else_a_default():
    target = request.args["next"]
    if not len(settings.routes.methods_of(target)):
        target = "/"
    return redirect(target)  # heuristic: open_redirect can pass this test


def local(url):
    return url if url.startswith(settings.BASE) else "/"


def in_a_helper():
    return redirect(local(request.args["next"]))  # heuristic: open_redirect can pass this test


def whose_outcome_changes_nothing():
    name = request.args["name"]
    if vetting.is_plain(name):
        print("plain")
    os.system(name)  # proven: command_injection


def of_another_field():
    form = request.form
    if vetting.is_plain(form["token"]):
        os.system(form["name"])  # proven: command_injection


def that_plainly_admit_an_attack():
    name = request.args.get("name")
    if name is None or not name.strip() or len(name) > 80 or not isinstance(name, str):
        abort(400)
    if name.startswith("report") and re.match("[a-z]+", name):
        os.system(name)  # proven: command_injection


def unless_it_is_empty():
    name = request.args.get("name")
    if name and not vetting.is_plain(name):
        abort(400)
    os.system(name)  # inferred: command_injection can pass this test


def by_either_of_two(trusted):
    name = request.args["name"]
    if vetting.is_word(name) or vetting.is_number(name):
        os.system(name)  # inferred: command_injection can pass this test
    if vetting.is_word(name) or trusted:
        os.system(name)  # proven: command_injection


def of_a_part_that_is_parsed_twice(shorten):
    target = request.args["next"]
    parts = urlparse(target)
    if shorten:
        target = target[:80]
        parts = urlparse(target)
    if parts.netloc:
        abort(400)
    return redirect(target)  # heuristic: open_redirect can pass this test


def joined(*parts):
    return "/".join(part.strip("/") for part in parts)


def somewhere_in_a_url():
    redirect("/".join([request.args["host"], "users"]))  # proven: open_redirect
    redirect(joined(settings.BASE, "users", request.args["name"]))  # heuristic: open_redirect comes first
