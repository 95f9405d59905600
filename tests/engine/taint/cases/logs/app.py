"""Input that is logged with its line breaks, and without."""

import json
import logging
import os

import structlog
from flask import current_app, request
from loguru import logger

log = logging.getLogger(__name__)
events = structlog.get_logger()


def forged(job):
    a = request.args["a"]
    logging.info("Looked for " + a)  # claim: log_injection
    log.warning("%d hits for %s", 3, a)  # claim: log_injection
    log.log(logging.INFO, "Looked for %(text)s", {"text": a})  # claim: log_injection
    current_app.logger.error(f"Looked for {a}")  # claim: log_injection
    logger.success("Looked for {}", a)  # claim: log_injection
    logger.bind(job=1).info("Looked for {text}", text=a)  # claim: log_injection
    events.info(f"Looked for {a}")  # claim: log_injection
    job.logger.info(a.strip())  # claim: log_injection
    log.info(a.replace("\r", ""))  # claim: log_injection


def kept_on_one_line(dialog):
    a = request.args["a"]
    log.info("%s looked for %r", "Someone", a)
    log.info(f"Looked for {a!r}")
    log.info("Looked for %s", repr(a))
    log.info("Looked for %s", json.dumps(a))
    log.info("Looked for %s", a.replace("\r", "").replace("\n", " "))
    log.info("Looked for %s", " ".join(a.splitlines()))
    log.info("Looked for %s and %s", [a], request.args)
    log.info(f"Looked for {[a]}")
    log.info("Looked", extra={"text": a})
    log.info("Came from %s", request.headers["Referer"])
    log.info("Runs in %s", os.environ["REGION"])
    logger.info("Looked for {!r}", a)
    events.info("looked", text=a)
    dialog.warning(a)


def note(text):
    log.info("Note: %s", text)  # claim: log_injection


def through_a_helper():
    note(request.form["text"])
