"""Where a service's reports, signals and record live in Nacos."""

import functools
import hashlib
import re
import secrets

GROUP = "NACOSCTL"
CALLER_HEADER = "Nacosctl-Caller"
PROCESS_ID = re.compile(r"[0-9a-f]{12}")


@functools.lru_cache(maxsize=4096)
def key(group: str, service: str) -> str:
    # Config ids allow few characters and may be compared without case; the hash keeps services apart.
    readable = re.sub(r"[^A-Za-z0-9_.-]", "_", f"{group}.{service}")[:120]
    return f"{readable}.{hashlib.sha256(f'{group}@@{service}'.encode()).hexdigest()[:8]}"


def consumers(group: str, service: str) -> str:
    return f"{key(group, service)}.consumers"


def providers(group: str, service: str) -> str:
    return f"{key(group, service)}.providers"


def signals(group: str, service: str) -> str:
    return f"{key(group, service)}.signals"


def intent(group: str, service: str) -> str:
    return f"{key(group, service)}.intent"


def part(report_service: str, number: int) -> str:
    return report_service if number == 1 else f"{report_service}.{number}"


def new_process_id() -> str:
    return secrets.token_hex(6)


def report_address(process: str) -> tuple[str, int]:
    a, b, c, high, low = bytes.fromhex(process)[:5]
    return f"127.{a}.{b}.{c}", 1 + (high * 256 + low) % 65535
