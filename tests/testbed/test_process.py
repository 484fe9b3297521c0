import os
import signal
import socket
import sys
from pathlib import Path

import pytest

from testbed.ports import free_port
from testbed.process import Process, wait_until

PARENT = """
import sys, time
from pathlib import Path
from testbed.process import Process
child = Process([sys.executable, "-m", "http.server", "--bind", "127.0.0.1", sys.argv[1]], Path("child.log"))
time.sleep(60)
"""


def listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL], ids=lambda ending: ending.name)
def test_a_child_ends_with_its_parent(ending: int, tmp_path: Path, pytestconfig: pytest.Config) -> None:
    port = free_port()
    command = [sys.executable, "-c", PARENT, str(port)]
    with Process(command, cwd=tmp_path, env={"PYTHONPATH": str(pytestconfig.rootpath)}) as parent:
        wait_until(lambda: listening(port), "the child to listen", process=parent)
        os.kill(parent.pid, ending)
        wait_until(lambda: not listening(port), "the child to end", timeout=10)


def test_waiting_on_a_dead_process_shows_its_log() -> None:
    message = "exited with 3 while waiting for its port:\nport taken"
    with (
        Process(["sh", "-c", "echo port taken; exit 3"]) as process,
        pytest.raises(RuntimeError, match=message),
    ):
        wait_until(lambda: False, "its port", process=process)
