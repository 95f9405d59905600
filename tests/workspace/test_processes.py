import os
import signal
import sys

import pytest

from lsp_server.contracts.errors import Cancelled
from lsp_server.contracts.progress import Cancellation
from lsp_server.workspace.processes import TimedOut, TooMuchOutput, run_process


def python(code, **options):
    return run_process([sys.executable, "-c", f"import os, subprocess, sys, time\n{code}"], **options)


def test_input_and_output_larger_than_a_pipe_arrive_whole():
    feed, pieces = os.urandom(3_000_000), []
    code = "sys.stdout.buffer.write(sys.stdin.buffer.read()); sys.exit('first\\nlast')"
    finished = python(code, feed=feed, on_output=pieces.append)
    assert (finished.status, finished.last_error) == (1, "last")
    assert finished.output == b"".join(pieces) == feed


def test_a_child_that_is_left_behind_keeps_nobody_waiting():
    finished = python("print(subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(600)']).pid)")
    os.kill(int(finished.output), signal.SIGTERM)
    assert finished.status == 0


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_endless_output_is_stopped(stream):
    with pytest.raises(TooMuchOutput):
        python(f"while True: print('x' * 1000, file=sys.{stream})", most_bytes=100_000)


def test_a_program_is_stopped_at_its_time_limit():
    with pytest.raises(TimedOut):
        python("time.sleep(600)", seconds=0.1)


def test_a_cancelled_program_is_gone():
    cancellation, said = Cancellation(), []

    def cancel(output):
        said.append(output)
        cancellation.cancel()

    with pytest.raises(Cancelled):
        python("os.write(1, b'%d' % os.getpid()); time.sleep(600)", on_output=cancel, reporter=cancellation)
    with pytest.raises(ProcessLookupError):
        os.kill(int(said[0]), 0)
