"""An OpenAI-compatible endpoint on loopback that gives the answers it is told to."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from lsp_server.claims.claimants.models import endpoint
from lsp_server.workspace.tokens import count_tokens

KEY = "sk-test-0123456789abcdef"


@dataclass
class Answer:
    body: bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    seconds_per_byte: float = 0


def says(content, finish_reason="stop", **fields):
    text = content if isinstance(content, str) else json.dumps(content)
    choice = {"message": {"role": "assistant", "content": text}, "finish_reason": finish_reason}
    return Answer(json.dumps({"choices": [choice], **fields}).encode())


def counts(content, *, window=10**9, scale=1.0):
    """A server that reports its count of the prompt, and cuts one that is over its window."""

    def answer(request):
        tokens = int(scale * sum(count_tokens(message["content"]) for message in request["messages"]))
        return says(content, usage={"prompt_tokens": min(tokens, window)})

    return answer


class StandIn(ThreadingHTTPServer):
    """Gives `answers` in turn, and the last one from then on. A function answers by the request."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.answers = []
        self.requests = []
        self.stopping = threading.Event()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(
            {"path": self.path, "authorization": self.headers["Authorization"], **body}
        )
        answers = self.server.answers
        answer = answers.pop(0) if len(answers) > 1 else answers[0]
        answer = answer(body) if callable(answer) else answer
        self.send_response(answer.status)
        for name, value in {"Content-Length": len(answer.body), **answer.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        with suppress(OSError):
            if not answer.seconds_per_byte:
                self.wfile.write(answer.body)
            for byte in answer.body if answer.seconds_per_byte else b"":
                self.server.stopping.wait(answer.seconds_per_byte)
                self.wfile.write(bytes([byte]))

    def log_message(self, *_):
        pass


@pytest.fixture
def model(claimant_home, monkeypatch):
    """A running stand-in, which the user's settings name."""
    server = StandIn()
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    with (claimant_home / "claimant.toml").open("a") as settings:
        settings.write(f'model_url = "{server.url}"\nmodel = "stand-in"\n')
    monkeypatch.setenv("CLAIMANT_MODEL_KEY", KEY)
    monkeypatch.setattr(endpoint, "FIRST_BACKOFF_SECONDS", 0.001)
    yield server
    server.stopping.set()
    server.shutdown()
    server.server_close()
