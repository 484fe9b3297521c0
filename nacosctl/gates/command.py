"""Gate: a shell command exits 0."""

import contextlib
from dataclasses import dataclass

from nacosctl.gates.gate import Candidate, Finding
from nacosctl.shell import Shell

COMMAND_TIMEOUT = 60


@dataclass
class CommandGate:
    command: str
    name: str = "--check-cmd"
    every: float = 5
    needs_traffic: bool = False

    def check(self, candidate: Candidate) -> Finding:
        variables = {
            "NACOSCTL_SERVICE": str(candidate.service),
            "NACOSCTL_VERSION": candidate.version,
            "NACOSCTL_STEP": str(candidate.step),
            "NACOSCTL_ADDRESSES": " ".join(instance.address for instance in candidate.instances),
        }
        with contextlib.closing(Shell(self.command, variables)) as shell:
            try:
                code = shell.exit_code(within=COMMAND_TIMEOUT)
            finally:
                shell.end()
            tail = "".join(f"\n  {line[:300]}" for line in shell.new_lines()[-10:])
        if code is None:
            return Finding("failed", f"it did not end within {COMMAND_TIMEOUT}s{tail}")
        return Finding("failed", f"it exited {code}{tail}") if code else Finding("passed", "it exited 0")
