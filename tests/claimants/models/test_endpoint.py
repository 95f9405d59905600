import logging
import socket
import time
from dataclasses import replace
from email.utils import formatdate

import pytest

from lsp_server.claimants.models.endpoint import MAX_ATTEMPTS, MAX_REPLY_BYTES, Endpoint
from lsp_server.contracts.errors import Cancelled, ClaimantError
from lsp_server.contracts.progress import SILENT, Reporter
from lsp_server.contracts.settings import Settings
from tests.claimants.models.stand_in import KEY, Answer, says

SCHEMA = {"type": "object"}


def ask(model, *answers, reporter=SILENT, **settings):
    model.answers = list(answers)
    endpoint = Endpoint.of(Settings(**{"model_url": model.url, "model": "small"} | settings))
    return endpoint.ask([{"role": "user", "content": "Hello"}], SCHEMA, reporter)


@pytest.mark.parametrize("ending", ["", "/", "/chat/completions"])
def test_the_request_is_a_chat_completion(model, ending):
    reply = ask(model, says("Hi"), model_url=model.url + ending, model_max_tokens=9)

    assert (reply.text, reply.is_cut_off, reply.attempts) == ("Hi", False, ["answered"])
    [request] = model.requests
    assert (request["path"], request["authorization"]) == ("/v1/chat/completions", f"Bearer {KEY}")
    assert (request["model"], request["max_tokens"], request["temperature"]) == ("small", 9, 0)
    assert request["response_format"]["json_schema"]["schema"] == SCHEMA


@pytest.mark.parametrize(
    "fault",
    [
        Answer(b"busy", 500),
        Answer(status=503),
        Answer(status=429, headers={"Retry-After": "soon"}),
        Answer(status=429, headers={"Retry-After": formatdate(0, usegmt=True)}),
        Answer(b"<html>a portal</html>"),
        Answer(b'{"choices": []}'),
        Answer(b"[" * 100_000),
        Answer(b'{"choi', headers={"Content-Length": 99}),
    ],
    ids=["500", "503", "429", "429 with a date", "html", "no choices", "deep", "connection cut"],
)
def test_a_passing_fault_is_retried_and_a_lasting_one_reported(model, fault):
    assert ask(model, fault, says("Hi")).text == "Hi"

    model.requests.clear()
    with pytest.raises(ClaimantError, match="could not be used"):
        ask(model, fault)
    assert len(model.requests) == MAX_ATTEMPTS


def test_retry_after_is_waited_out(model):
    started = time.monotonic()
    reply = ask(model, Answer(status=429, headers={"Retry-After": "0.3"}), says("Hi"))
    assert time.monotonic() - started >= 0.3
    assert "429" in reply.attempts[0]


def test_a_pause_past_the_time_limit_is_not_waited_for(model):
    with pytest.raises(ClaimantError, match="429, and asks for a pause of 3600 s"):
        ask(model, Answer(status=429, headers={"Retry-After": "3600"}))
    assert len(model.requests) == 1


def test_an_endpoint_that_refuses_a_schema_is_asked_without_one(model):
    assert ask(model, Answer(b"no response_format", 400), says("Hi")).text == "Hi"
    assert "response_format" not in model.requests[1]

    with pytest.raises(ClaimantError, match=r"400 \(context too long\).*lower the budget"):
        ask(model, Answer(b"context too long", 400))


def test_a_trickle_ends_at_the_time_limit(model):
    with pytest.raises(ClaimantError, match=r"no whole answer in 0\.3 s.*model_timeout"):
        ask(model, replace(says("Hi"), seconds_per_byte=0.1), model_timeout=0.3)


def test_waiting_can_be_cancelled(model):
    class Impatient(Reporter):
        def checkpoint(self):
            raise Cancelled

    with pytest.raises(Cancelled):
        ask(model, replace(says("Hi"), seconds_per_byte=9), reporter=Impatient())


def test_a_cut_off_reply_says_so(model):
    assert ask(model, says("Hi, I", "length")).is_cut_off


def test_an_endless_reply_is_refused(model):
    with pytest.raises(ClaimantError, match="over 4 MiB"):
        ask(model, says("x" * MAX_REPLY_BYTES))


def test_a_redirect_is_not_followed(model):
    with pytest.raises(ClaimantError, match="307"):
        ask(model, Answer(status=307, headers={"Location": f"{model.url}/elsewhere"}))
    assert len(model.requests) == 1


def test_an_endpoint_that_is_down_is_reported(model):
    with socket.socket() as never_listening:
        never_listening.bind(("127.0.0.1", 0))
        with pytest.raises(ClaimantError, match=r"connection failed.*Check that it is running"):
            ask(model, model_url=f"http://127.0.0.1:{never_listening.getsockname()[1]}")


@pytest.mark.parametrize("status", [401, 404, 500])
def test_the_key_is_in_no_message(model, status, caplog):
    caplog.set_level(logging.DEBUG)
    with pytest.raises(ClaimantError, match=str(status)) as raised:
        ask(model, Answer(f"Wrong key: {KEY}".encode(), status))

    endpoint = Endpoint.of(Settings(model_url=model.url))
    assert KEY not in f"{raised.value} {caplog.text} {endpoint!r} {ask(model, says(KEY))}"


def test_a_key_that_is_no_header_is_refused_unseen(model, monkeypatch):
    monkeypatch.setenv("CLAIMANT_MODEL_KEY", f"{KEY}\nmore")
    with pytest.raises(ClaimantError, match="CLAIMANT_MODEL_KEY holds characters") as raised:
        ask(model, says("Hi"))
    assert KEY not in str(raised.value)


@pytest.mark.parametrize(
    ("url", "message"),
    [
        (None, "No model is configured"),
        ("localhost:8080", "not an HTTP address"),
        ("http://localhost:port", "not an HTTP"),
    ],
)
def test_a_missing_or_wrong_address_is_named(url, message):
    with pytest.raises(ClaimantError, match=message):
        Endpoint.of(Settings(model_url=url))
