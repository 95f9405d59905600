import json
import logging
import socket
import time
from dataclasses import replace
from email.utils import formatdate

import pytest

from lsp_server.claims.claimants.models.endpoint import MAX_ATTEMPTS, MAX_REPLY_BYTES, Endpoint
from lsp_server.contracts.errors import Cancelled, ClaimantError
from lsp_server.contracts.progress import SILENT, Reporter
from lsp_server.contracts.settings import Settings
from tests.claims.claimants.models.stand_in import KEY, Answer, counts, says

SCHEMA = {"type": "object"}
LONG = " word" * 5300


def ask(model, *answers, reporter=SILENT, prompt="Hello", **settings):
    model.answers = list(answers)
    endpoint = Endpoint.of(Settings(**{"model_url": model.url, "model": "small"} | settings))
    messages = [{"role": "system", "content": "Review."}, {"role": "user", "content": prompt}]
    return endpoint.ask(messages, SCHEMA, reporter)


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


def refused(message, status=400, **fields):
    return Answer(json.dumps({"error": {"message": message, **fields}}).encode(), status)


def reasoning_model(request):
    if "max_tokens" in request:
        return refused("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
    if "temperature" in request:
        return refused("Unsupported value: 'temperature' does not support 0 with this model.")
    if request["messages"][0]["role"] == "system":
        return refused("Unsupported value: 'messages[0].role' does not support 'system' with this model.")
    return says("Hi")


def test_refused_parameters_are_changed_and_the_schema_and_the_limit_stay(model):
    busy = [Answer(status=503)] * (MAX_ATTEMPTS - 1)
    assert ask(model, *busy, reasoning_model, model_max_tokens=9).text == "Hi"
    last = model.requests[-1]
    assert (last["max_completion_tokens"], last["response_format"]["json_schema"]["schema"]) == (9, SCHEMA)
    assert last["messages"] == [{"role": "user", "content": "Review.\n\nHello"}]


def test_a_refusal_that_names_nothing_costs_the_schema_last(model):
    with pytest.raises(ClaimantError, match="400"):
        ask(model, Answer(b"Bad request", 400))
    sent = [("temperature" in request, "response_format" in request) for request in model.requests]
    assert sent == [(True, True), (False, True), (False, False)]


@pytest.mark.parametrize(
    "answer",
    [
        refused("This model's maximum context length is 4096 tokens.", code="context_length_exceeded"),
        refused("the request exceeds the available context size", 500, type="exceed_context_size_error"),
    ],
)
def test_a_prompt_that_is_refused_as_too_long_is_not_sent_again(model, answer):
    with pytest.raises(ClaimantError, match="lower the budget"):
        ask(model, answer)
    assert len(model.requests) == 1


@pytest.mark.parametrize(
    ("window", "scale"),
    [(2050, 1), (4096, 1), (4321, 1), (6144, 1.3)],
    ids=["to half a window", "to the window", "to an odd size", "above our own count"],
)
def test_a_prompt_that_the_server_cut_is_noticed(model, window, scale):
    reply = ask(model, counts("Hi", window=window, scale=scale), prompt=LONG)
    assert f"cut the prompt to {window:,} tokens" in reply.truncation


@pytest.mark.parametrize(
    ("answers", "requests"),
    [
        ([counts("Hi")], 1),
        ([counts("Hi", scale=1.4)], 1),
        ([counts("Hi", scale=0.7)], 2),
        ([says("Hi", usage={"prompt_tokens": 6144}), counts("Hi", scale=1.16)], 2),
        ([says("Hi", usage={"prompt_tokens": 5310, "prompt_tokens_details": {"cached_tokens": 5248}})], 1),
        ([says("Hi", usage={"prompt_tokens": 9, "cache_read_input_tokens": 5300})], 1),
        ([says("Hi", usage={"prompt_tokens": 1}, timings={"cache_n": 5309})], 1),
        ([says("Hi", usage={"prompt_tokens": 9}), counts("Hi")], 2),
        ([says("Hi", usage={"prompt_tokens": 6144}), refused("maximum context length")], 2),
        ([says("Hi", usage={"prompt_tokens": 0})], 1),
        ([says("Hi", usage=None)], 1),
    ],
    ids=[
        "our tokenizer",
        "a wordier one",
        "a terser one",
        "a round count by chance",
        "cached tokens included",
        "cached tokens apart",
        "cached tokens in the timings",
        "cached tokens unreported",
        "a server that refuses more",
        "no count",
        "no usage",
    ],
)
def test_a_whole_prompt_is_not_taken_for_a_cut_one(model, answers, requests):
    assert ask(model, *answers, prompt=LONG).truncation == ""
    assert len(model.requests) == requests


def test_a_cached_prompt_that_was_cut_is_noticed(model):
    usage = {"prompt_tokens": 4096, "prompt_tokens_details": {"cached_tokens": 4095}}
    assert ask(model, says("Hi", usage=usage), counts("Hi", window=4096), prompt=LONG).truncation
