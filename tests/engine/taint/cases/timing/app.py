"""Comparisons of MACs and of values that are named like secrets."""

import base64
import hashlib
import hmac

from flask import request

import config
from orm import Key, session


def sign(key, body):
    return base64.b64encode(hmac.new(key, body, hashlib.sha256).digest()).decode()


def with_a_mac(key, body, given):
    mac = hmac.new(key, digestmod="sha256")
    mac.update(body)
    if f"sha256={mac.hexdigest()}" != given:  # claim: timing_comparison
        raise PermissionError
    return given == sign(key, body)  # claim: timing_comparison


def in_constant_time(key, body, given):
    expected = sign(key, body)
    return len(given) == len(expected) and hmac.compare_digest(expected, given)


def with_both_hidden(key, first, second):
    return sign(key, first) == sign(key, second)


def with_a_stored_digest(key, typed, row):
    return sign(key, typed) == row.digest  # heuristic: timing_comparison


def with_a_session(key, user):
    return session.get("seal") == sign(key, user.name)  # heuristic: timing_comparison


def with_a_checksum(body, given):
    return hashlib.sha256(body).hexdigest() == given


def with_a_key():
    return request.headers.get("X-Api-Key") == config.API_KEY  # claim: timing_comparison


def with_a_token(user):
    token = request.args["token"].strip()
    return token != "" and token == user.reset_token  # claim: timing_comparison


def with_what_is_expected(expected):
    return request.headers["X-Signature"] == expected  # claim: timing_comparison


def with_a_marker():
    return request.form["token"] == config.UNCHANGED


def in_a_helper(project, api_key):
    return project.api_key == api_key  # heuristic: timing_comparison


def in_a_query():
    return session.query(Key).filter(Key.token == request.args["token"]).first()


def typed_twice():
    return request.form["password"] == request.form["again"]


def about_a_token(user):
    return request.args["token_type"] == user.token_type


def in_a_parser(token, parser):
    return token == parser.token
