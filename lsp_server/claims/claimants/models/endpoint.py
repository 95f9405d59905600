"""Asking an OpenAI-compatible endpoint."""

import json
import os
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass, field, replace
from email.utils import parsedate_to_datetime
from typing import Any, Self

import httpx

from lsp_server.claims.claimants.models.refusals import adapted, is_about_length
from lsp_server.claims.claimants.models.truncation import Message, prompt_tokens_in, truncation
from lsp_server.contracts.errors import Cancelled, ClaimantError, ErrorCode
from lsp_server.contracts.progress import Reporter
from lsp_server.contracts.settings import Settings

MAX_REPLY_BYTES = 4 * 1024 * 1024
MAX_ATTEMPTS = 4
FIRST_BACKOFF_SECONDS = 0.5

_PASSING_STATUSES = frozenset({408, 429, *range(500, 600)}) - {501, 505}
_TICK_SECONDS = 0.05
_PROBE_REPLY_TOKENS = 16
_UNFINISHED = frozenset(
    {
        "length",
        "content_filter",
        "max_tokens",
        "model_length",
        "abort",
        "error",
        "insufficient_system_resource",
    }
)


@dataclass(frozen=True)
class Reply:
    text: str
    is_cut_off: bool
    attempts: list[str]
    """How each request for it ended."""
    prompt_tokens: int | None = None
    truncation: str = ""
    """How the server cut the prompt, if it did."""


@dataclass(frozen=True)
class _Response:
    status: int
    retry_after: str | None
    body: bytes


@dataclass(frozen=True)
class Endpoint:
    url: httpx.URL = field(repr=False)
    model: str
    key: str = field(repr=False)
    key_variable: str
    timeout: float
    max_tokens: int | None

    @classmethod
    def of(cls, settings: Settings) -> Self:
        if not settings.model_url:
            raise _unavailable(
                "No model is configured.",
                "Set `model_url` and `model` in claimant.toml. A workspace's own needs `claimant trust`.",
            )
        key = os.environ.get(settings.model_key_variable, "").strip()
        if not (key.isascii() and key.isprintable()):
            cause = f"{settings.model_key_variable} holds characters that no key has."
            raise _unavailable(cause, "Copy the key again.")
        url = _completions_url(settings.model_url)
        limits = (settings.model_timeout, settings.model_max_tokens)
        return cls(url, settings.model, key, settings.model_key_variable, *limits)

    def ask(self, messages: Sequence[Message], schema: Mapping[str, Any], reporter: Reporter) -> Reply:
        """One reply that should follow `schema`, with whether the model saw all that it was sent."""
        request: dict[str, Any] = {
            "model": self.model,
            "messages": list(messages),
            "temperature": 0,
            "response_format": {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}},
        }
        if self.max_tokens:
            request["max_tokens"] = self.max_tokens
        reply = self._complete(request, reporter)
        cut = truncation(messages, reply.prompt_tokens, lambda other: self._count(request, other, reporter))
        return replace(reply, truncation=cut)

    def _count(
        self, request: Mapping[str, Any], messages: Sequence[Message], reporter: Reporter
    ) -> int | None:
        """The server's count of these messages, for the price of a few tokens of reply."""
        try:
            probe = {**request, "messages": list(messages), "max_tokens": _PROBE_REPLY_TOKENS}
            return self._complete(probe, reporter).prompt_tokens
        except Cancelled:
            raise
        except ClaimantError:
            return None

    def _complete(self, request: Mapping[str, Any], reporter: Reporter) -> Reply:
        """Within the time limit, passing faults are retried and refused parameters are changed."""
        deadline = time.monotonic() + self.timeout
        attempts: list[str] = []
        faults = 0
        # A proxy from the environment is for other machines, and must not see code bound for this one.
        is_local = self.url.host in ("localhost", "::1") or self.url.host.startswith("127.")
        with httpx.Client(timeout=self.timeout + 1, trust_env=not is_local) as client:
            while True:
                pause = FIRST_BACKOFF_SECONDS * 2**faults
                try:
                    response = self._exchange(client, request, deadline, reporter)
                except httpx.HTTPError as error:
                    cause = self._without_key(f"the connection failed ({error or type(error).__name__})")
                else:
                    if response.status == 200 and (reply := self._reply(response, attempts)):
                        return reply
                    cause = self._cause(response)
                    if changed := self._changed(request, response):
                        request = changed
                        attempts.append(cause)
                        continue
                    if (asked := _seconds(response.retry_after)) is not None:
                        cause, pause = f"{cause}, and asks for a pause of {asked:.0f} s", asked
                attempts.append(cause)
                faults += 1
                if faults == MAX_ATTEMPTS or time.monotonic() + pause >= deadline:
                    raise self._failure(cause)
                _wait(Future(), time.monotonic() + pause, reporter)

    def _changed(self, request: Mapping[str, Any], response: _Response) -> dict[str, Any] | None:
        """The request to send in place of a refused one. None for a passing fault; a lasting one raises."""
        complaint = response.body.decode("utf-8", "replace")
        # Some versions of llama.cpp answer 500 to a prompt that is too long.
        is_too_long = response.status in (400, 422, 500) and is_about_length(complaint)
        if not is_too_long:
            if response.status in (200, *_PASSING_STATUSES):
                return None
            if response.status in (400, 422) and (changed := adapted(request, complaint)):
                return changed
        raise self._failure(self._cause(response), response.status)

    def _exchange(
        self, client: httpx.Client, request: Mapping[str, Any], deadline: float, reporter: Reporter
    ) -> _Response:
        # On a thread, because a socket's time-out neither bounds a trickle nor notices a cancellation.
        exchange = _in_background(lambda: self._post(client, request))
        if not _wait(exchange, deadline, reporter):
            raise self._failure(f"it gave no whole answer in {self.timeout:g} s")
        return exchange.result()

    def _post(self, client: httpx.Client, request: Mapping[str, Any]) -> _Response:
        headers = {"Authorization": f"Bearer {self.key}"} if self.key else {}
        with client.stream("POST", self.url, json=request, headers=headers) as response:
            body = bytearray()
            for piece in response.iter_bytes():
                body += piece
                if len(body) > MAX_REPLY_BYTES:
                    raise self._failure(f"its answer is over {MAX_REPLY_BYTES >> 20} MiB")
            return _Response(response.status_code, response.headers.get("Retry-After"), bytes(body))

    def _reply(self, response: _Response, attempts: list[str]) -> Reply | None:
        try:
            completion = json.loads(response.body)
            choice = completion["choices"][0]
            content = choice["message"]["content"] or ""
            text = content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            return None
        is_cut_off = str(choice.get("finish_reason")).lower() in _UNFINISHED
        return Reply(
            self._without_key(text), is_cut_off, [*attempts, "answered"], prompt_tokens_in(completion)
        )

    def _cause(self, response: _Response) -> str:
        if response.status == 200:
            return "its answer is not a chat completion"
        said = " ".join(self._without_key(response.body.decode("utf-8", "replace")).split())[:200]
        # An answer about a wrong key tends to quote a part of it.
        is_safe = said and response.status not in (401, 403)
        return f"it answered {response.status}" + (f" ({said})" if is_safe else "")

    def _without_key(self, text: str) -> str:
        for secret in (self.key, self.url.password, *self.url.params.values()):
            # Local servers take a placeholder such as `none`, which is also a word of the reply.
            if secret and len(secret) >= 8:
                text = text.replace(secret, "***")
        return text.encode("utf-8", "replace").decode()

    def _failure(self, cause: str, status: int = 0) -> ClaimantError:
        if status in (401, 403):
            fix = f"Put a valid key in the environment variable {self.key_variable}."
        elif status:
            fix = "Check `model_url` and `model`. If the prompt is too long for it, lower the budget."
        else:
            fix = "Check that it is running, try again later, or raise `model_timeout`."
        return _unavailable(f"The model at {self.url.netloc.decode()} could not be used: {cause}.", fix)


def _completions_url(base: str) -> httpx.URL:
    try:
        url = httpx.URL(base)
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise ClaimantError(
            "`model_url` is not an HTTP address.", "Write it as http://127.0.0.1:8080/v1.", field="model_url"
        )
    return url.copy_with(path=url.path.rstrip("/").removesuffix("/chat/completions") + "/chat/completions")


def _seconds(retry_after: str | None) -> float | None:
    """RFC 9110, section 10.2.3: a number of seconds, or a date."""
    if not retry_after:
        return None
    try:
        return max(0.0, float(retry_after))
    except ValueError:
        pass
    try:
        return max(0.0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    except (ValueError, OverflowError):
        return None


def _in_background(work: Callable[[], _Response]) -> Future[_Response]:
    future: Future[_Response] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def _wait(future: Future[Any], deadline: float, reporter: Reporter) -> bool:
    while not future.done() and (left := deadline - time.monotonic()) > 0:
        reporter.checkpoint()
        wait([future], min(left, _TICK_SECONDS))
    return future.done()


def _unavailable(message: str, fix: str) -> ClaimantError:
    return ClaimantError(message, fix, code=ErrorCode.UNAVAILABLE, field="model_url")
