"""Gate: a shell command exits 0."""

import contextlib
import os
import signal
import subprocess
from dataclasses import dataclass

from nacosctl.gates.gate import Candidate, Finding

COMMAND_TIMEOUT = 60


@dataclass
class CommandGate:
    command: str
    name: str = "--check-cmd"
    every: float = 5
    needs_traffic: bool = False

    def check(self, candidate: Candidate) -> Finding:
        # The registry's text goes in variables, never in the command.
        variables = {
            "NACOSCTL_SERVICE": str(candidate.service),
            "NACOSCTL_VERSION": candidate.version,
            "NACOSCTL_STEP": str(candidate.step),
            "NACOSCTL_ADDRESSES": " ".join(instance.address for instance in candidate.instances),
        }
        with subprocess.Popen(
            self.command,
            shell=True,
            env=os.environ | variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            start_new_session=True,
        ) as process:
            try:
                output = process.communicate(timeout=COMMAND_TIMEOUT)[0]
            except subprocess.TimeoutExpired:
                return Finding("failed", f"it did not end within {COMMAND_TIMEOUT}s")
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL) if hasattr(os, "killpg") else process.kill()
        tail = "".join(f"\n  {line[:300]}" for line in output.splitlines()[-10:])
        return (
            Finding("failed", f"it exited {process.returncode}{tail}")
            if process.returncode
            else Finding("passed", "it exited 0")
        )
