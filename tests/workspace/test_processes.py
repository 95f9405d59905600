import os
import signal
import sys

import pytest

from lsp_server.claims.claimants.tools.process import run_tool_process
from lsp_server.contracts.errors import Cancelled
from lsp_server.contracts.progress import SILENT, Cancellation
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


@pytest.mark.parametrize(("stream", "to_files"), [("stdout", False), ("stdout", True), ("stderr", True)])
def test_endless_output_is_stopped(stream, to_files):
    with pytest.raises(TooMuchOutput):
        python(f"while True: print('x' * 1000, file=sys.{stream})", most_bytes=100_000, to_files=to_files)


def test_a_long_log_does_not_count_against_the_reply():
    finished = python("print('x' * 1_000_000, file=sys.stderr); print('answer')", most_bytes=100_000)
    assert finished.output.strip() == b"answer"


@pytest.mark.skipif(os.name == "nt", reason="needs process groups and streams that do not block")
def test_a_program_stays_in_our_process_group_and_reads_no_pipe_unless_asked():
    code = "import stat; print(os.getpgrp(), stat.S_ISFIFO(os.fstat(0).st_mode))"
    assert python(code).output.split() == [b"%d" % os.getpgrp(), b"False"]
    assert int(python(code, own_session=True).output.split()[0]) != os.getpgrp()


@pytest.mark.skipif(os.name == "nt", reason="needs streams that do not block")
def test_a_tool_that_exits_without_waiting_for_its_reader_loses_no_output(tmp_path):
    code = "import os; os.set_blocking(1, False); os.write(1, bytes(3_000_000))"
    finished = run_tool_process("It", [sys.executable, "-c", code], tmp_path, {}, 600, SILENT)
    assert len(finished.output) == 3_000_000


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
