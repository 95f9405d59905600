"""PyJWT, before and after version 2."""

import logging
import time

import jwt
import requests
from flask import request
from jwt import decode as read

import config

UNCHECKED = {"verify_signature": False, "verify_exp": False}


def by_options(token):
    return jwt.decode(token, options={"verify_signature": False})  # claim: jwt_unverified


def by_shared_options():
    return read(request.headers["Authorization"].split()[1], options=UNCHECKED)["sub"]  # claim: jwt_unverified


def by_options_that_are_filled(token, key):
    options = dict(verify_aud=False)
    options["verify_signature"] = False
    return jwt.PyJWT().decode_complete(token, key, ["HS256"], options)  # claim: jwt_unverified


def in_the_old_form(token):
    return jwt.decode(token, verify=False)  # claim: jwt_unverified


def in_the_old_form_by_position(token, key):
    return jwt.decode(token, key, False)  # claim: jwt_unverified


def verified(token, key):
    return jwt.decode(token, key, algorithms=["HS256"], options={"verify_aud": False})


def as_the_caller_chooses(token, key, verify):
    return jwt.decode(token, key, algorithms=["HS256"], options={"verify_signature": verify})


def to_choose_the_key(token, keys):
    tenant = jwt.decode(token, options=UNCHECKED)["tenant"]
    return jwt.decode(token, keys[tenant], algorithms=["RS256"])


def to_choose_the_key_for_a_helper(token, keys):
    tenant = jwt.decode(token, options=UNCHECKED)["tenant"]
    return verified(token, keys[tenant])


def and_another_is_verified(token, other, key):
    claims = jwt.decode(token, options=UNCHECKED)  # claim: jwt_unverified
    jwt.decode(other, key, algorithms=["RS256"])
    return claims


def after_verifying(token, key):
    try:
        jwt.decode(token, key, algorithms=["RS256"])
    except jwt.InvalidTokenError:
        return None
    return jwt.decode(token, options=UNCHECKED)


def when_verifying_fails(token, key):
    try:
        return jwt.decode(token, key, algorithms=["RS256"])
    except jwt.InvalidTokenError:
        return jwt.decode(token, options=UNCHECKED)  # claim: jwt_unverified


def issuer_of(token):
    return jwt.decode(token, options=UNCHECKED).get("iss")


def needs_renewal(token):
    claims = jwt.decode(token, options=UNCHECKED)
    logging.debug("claims: %s", claims)
    return "exp" in claims and claims["exp"] < time.time()


def log_claims(token):
    logging.debug("claims: %s", jwt.decode(token, options=UNCHECKED))


def is_valid(token):
    logging.debug("claims: %s", jwt.decode(token, options=UNCHECKED))  # claim: jwt_unverified
    return True


def peek(token):
    return jwt.decode(token, options=UNCHECKED)  # heuristic: jwt_unverified


def with_a_peek(token, keys):
    return jwt.decode(token, keys[peek(token)["tenant"]], algorithms=["RS256"])


def from_the_issuer(code):
    answer = requests.post("https://id.example/token", data={"code": code}, timeout=5).json()
    return jwt.decode(answer["id_token"], options=UNCHECKED)  # heuristic: jwt_unverified


def by_an_option(token, key):
    if config.DEBUG:
        return jwt.decode(token, options=UNCHECKED)
    if config.SKIP_SIGNATURES:
        return jwt.decode(token, options=UNCHECKED)  # heuristic: jwt_unverified
    return jwt.decode(token, key, algorithms=["RS256"])


def with_none(token, key):
    return jwt.decode(token, key, algorithms=["HS256", "none"])  # claim: jwt_unverified


def with_its_own_algorithm(token, key):
    header = jwt.get_unverified_header(token)
    return jwt.decode(token, key, algorithms=[header["alg"]])  # heuristic: jwt_unverified


def unsigned(claims, key):
    jwt.encode(claims, key, algorithm="HS256")
    return jwt.encode(claims, None, algorithm="none")  # claim: jwt_unverified
