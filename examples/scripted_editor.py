"""A very small LSP client, to drive the real server from a script. It uses the standard library alone."""

import itertools
import json
import os
import queue
import subprocess
import sys
import threading
import time
from pathlib import Path

SERVER = (sys.executable, "-P", "-m", "lsp_server", "lsp")


class RequestFailed(Exception):
    pass


class ScriptedEditor:
    def __init__(self, root, *, patience=120, **popen_options):
        self.root = Path(root)
        self.process = subprocess.Popen(
            SERVER, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **popen_options
        )
        self.diagnostics = {}
        """The latest for each file, by URI."""
        self.shown = []
        self._patience = patience
        self._ids = itertools.count(1)
        self._inbox = queue.Queue()
        threading.Thread(target=self._listen, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        try:
            self.process.stdin.close()
            self.process.wait(10)
        except (OSError, subprocess.TimeoutExpired):
            self.process.kill()
            self.process.wait()

    def start(self, **params):
        defaults = {"processId": os.getpid(), "rootUri": self.root.as_uri(), "capabilities": {}}
        result = self.request("initialize", defaults | params)
        self.notify("initialized", {})
        return result

    def uri(self, name):
        return (self.root / name).as_uri()

    def open(self, name):
        text = (self.root / name).read_text("utf-8")
        document = {"uri": self.uri(name), "languageId": "python", "version": next(self._ids), "text": text}
        self.notify("textDocument/didOpen", {"textDocument": document})
        return text

    def edit(self, name, text):
        document = {"uri": self.uri(name), "version": next(self._ids)}
        self.notify("textDocument/didChange", {"textDocument": document, "contentChanges": [{"text": text}]})
        return document["version"]

    def save(self, name, text):
        version = self.edit(name, text)
        (self.root / name).write_bytes(text.encode("utf-8"))
        self.notify("textDocument/didSave", {"textDocument": {"uri": self.uri(name)}})
        return version

    def command(self, name, arguments):
        return self.request("workspace/executeCommand", {"command": name, "arguments": [arguments]})

    def claims(self):
        """Waits until the server has caught up with everything that it was told."""
        return self.request("claimant/claims", {"wait": True})["workspaces"][0]["claims"]

    def request(self, method, params):
        request_id = next(self._ids)
        self.send({"id": request_id, "method": method, "params": params})
        reply = self.receive(lambda message: "method" not in message and message["id"] == request_id)
        if "error" in reply:
            raise RequestFailed(reply["error"]["message"])
        return reply["result"]

    def next_diagnostics(self, name, condition=lambda _: True):
        return self._published(name, lambda params: condition(params["diagnostics"]))

    def diagnostics_of(self, name, version):
        return self._published(name, lambda params: params.get("version") == version)

    def _published(self, name, condition):
        def is_wanted(message):
            is_publication = message.get("method") == "textDocument/publishDiagnostics"
            return (
                is_publication and message["params"]["uri"] == self.uri(name) and condition(message["params"])
            )

        return self.receive(is_wanted)["params"]["diagnostics"]

    def notify(self, method, params):
        self.send({"method": method, "params": params})

    def send(self, message):
        self.send_body(json.dumps({"jsonrpc": "2.0", **message}).encode())

    def send_body(self, body):
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def receive(self, is_wanted):
        deadline = time.monotonic() + self._patience
        while True:
            try:
                message = self._inbox.get(timeout=max(deadline - time.monotonic(), 0))
            except queue.Empty:
                raise TimeoutError(f"The server did not answer. It had said: {self.shown}") from None
            if message is None:
                raise EOFError("The server has ended, or wrote something that is not protocol.")
            if message.get("method") == "textDocument/publishDiagnostics":
                self.diagnostics[message["params"]["uri"]] = message["params"]["diagnostics"]
            elif message.get("method") == "window/showMessage":
                self.shown.append(message["params"]["message"])
            elif "method" in message and "id" in message:
                self.send({"id": message["id"], "result": None})
            if is_wanted(message):
                return message

    def _listen(self):
        with self.process.stdout as stream:
            while (header := stream.readline()).startswith(b"Content-Length: "):
                while stream.readline().strip():
                    pass
                self._inbox.put(json.loads(stream.read(int(header.split()[1]))))
        self._inbox.put(None)
