"""Gate: a shell command exits 0."""

import contextlib
from collections.abc import Mapping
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
        return run_to_its_end(self.command, variables, COMMAND_TIMEOUT)


def run_to_its_end(command: str, variables: Mapping[str, str], limit: float, secret: str = "") -> Finding:
    with contextlib.closing(Shell(command, variables)) as shell:
        try:
            code = shell.exit_code(within=limit)
        finally:
            shell.end()
        lines = [line.replace(secret, "***") if secret else line for line in shell.new_lines()[-10:]]
    tail = "".join(f"\n  {line[:300]}" for line in lines)
    if code is None:
        return Finding("failed", f"it did not end within {limit:g}s{tail}")
    return Finding("failed", f"it exited {code}{tail}") if code else Finding("passed", "it exited 0")
