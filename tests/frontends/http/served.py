"""`claimant serve` as a child process on a free loopback port."""

import os
import re
import subprocess
import sys
import threading
from contextlib import contextmanager

import httpx

CLAIMANT = [sys.executable, "-P", "-c", "from lsp_server.frontends.cli.main import main; main()"]


@contextmanager
def served(root, **environment):
    """A client that has the server's address and its token."""
    command = [*CLAIMANT, "serve", "--port", "0"]
    with subprocess.Popen(
        command, cwd=root, env=os.environ | environment, stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            greeting = server.stderr.readline() + server.stderr.readline()
            threading.Thread(target=lambda: sys.stderr.writelines(server.stderr), daemon=True).start()
            address = re.search(r"http://127\.0\.0\.1:\d+", greeting)
            assert address, greeting
            token = environment.get("CLAIMANT_TOKEN") or greeting.split()[-1]
            assert (token in greeting) is ("CLAIMANT_TOKEN" not in environment)
            headers = {"Authorization": f"Bearer {token}"}
            with httpx.Client(base_url=address[0], headers=headers, timeout=120, trust_env=False) as client:
                yield client
        finally:
            server.kill()


def fuzz(client, folder, examples, phases):
    """Runs schemathesis on the client's server, from the server's own description."""
    command = [
        *(sys.executable, "-c", "from schemathesis.cli import schemathesis; schemathesis()", "run"),
        str(client.base_url.join("/rfc/openapi.json")),
        *("--header", f"Authorization: {client.headers['Authorization']}"),
        *("--checks", "not_a_server_error,status_code_conformance,response_schema_conformance"),
        *("--phases", phases, "--max-examples", str(examples), "--seed", "1"),
        *("--suppress-health-check", "all", "--request-timeout", "120"),
    ]
    environment = os.environ | {"NO_PROXY": "127.0.0.1", "PYTHONUTF8": "1"}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, encoding="utf-8")
