"""Secrets in logs, and what only sounds like them."""

import hashlib
import logging
import os

from flask import request

log = logging.getLogger(__name__)


def shown(account, password, settings):
    log.info("Signs in with %r", request.form["password"])  # claim: sensitive_logging
    log.debug(f"Uses {password}")  # claim: sensitive_logging
    log.debug("Uses {}".format(account.apiKey.strip()))  # claim: sensitive_logging
    log.error("Refused: %s", os.getenv("STRIPE_SECRET_KEY"))  # claim: sensitive_logging
    log.info("Reset with %r", request.args.get("token"))  # claim: sensitive_logging
    print("Key: " + settings.SECRET_KEY)  # claim: sensitive_logging
    body = {"name": account.name, "client_secret": settings.value}
    account.logger.info("Sends %s", body)  # claim: sensitive_logging
    note("Uses " + password)  # claim: sensitive_logging


def note(text):
    log.info(text)


def renamed(service):
    given = request.form["new_password"]
    log.info("Sets %r", given)  # claim: sensitive_logging
    access_token = service.exchange()
    log.info("Got %s", access_token)  # claim: sensitive_logging


def ambiguous(token):
    log.debug("Reads %s", token)  # heuristic: sensitive_logging


def hidden(account, password, api_token, has_password, output):
    log.info("The password is wrong")
    log.info("%d characters, %s", len(password), bool(password))
    log.info("%s, %s, %s", account.password_hash, account.api_key_id, account.hashed_password)
    log.info("%s", hashlib.sha256(password.encode()).hexdigest())
    log.info("%s...", password[:2])
    log.info("%s", "set" if password else "unset")
    log.info("%s, %s", has_password, account.next_page_token)
    log.info("%s of %s", api_token, api_token.owner)
    print(password, file=output)
    account.info(password)
    body = {"name": account.name, "password": password}
    body["password"] = "***"
    log.info("Sends %s", body)
    password = account.mask(password)
    log.info("%s", password)
