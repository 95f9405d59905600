"""The server's process: its streams, its start and its end."""

import gc
import sys
import threading
from typing import NoReturn

from lsp_server.frontends.stdio import take_standard_streams

# Hovering takes the interpreter back from the analysis several times; each wait lasts this long.
_SWITCH_INTERVAL_SECONDS = 0.001
# Threads get half a megabyte on some systems, and the analysis runs on one.
_THREAD_STACK_BYTES = 16 << 20


def main() -> NoReturn:
    """Serve one editor over standard input and output, until it leaves."""
    incoming, outgoing = take_standard_streams()
    sys.setswitchinterval(_SWITCH_INTERVAL_SECONDS)
    threading.stack_size(_THREAD_STACK_BYTES)

    # The protocol's thousand classes live for ever, so looking for garbage among them is wasted.
    gc.disable()
    import asyncio

    from lsp_server.frontends.lsp.server import serve

    gc.freeze()
    gc.enable()
    asyncio.run(serve(incoming, outgoing))
