"""Loopback ports that nobody else will take."""

import fcntl
import os
import random
import socket
import threading
from functools import cache

from testbed.cache import CACHE

# Above this range the kernel hands ports to outgoing connections, at any moment.
_PORTS = range(12_000, 30_000)
_random = random.SystemRandom()

_mine: set[int] = set()
_lock = threading.Lock()


def free_port(*offsets: int) -> int:
    """A port P that is free, as is P plus each offset. They stay reserved for this process."""
    for _ in range(1000):
        port = _random.choice(_PORTS)
        wanted = {port + offset for offset in (0, *offsets)}
        if all(each in _PORTS and _unbound(each) and _reserve(each) for each in wanted):
            return port
    raise RuntimeError(f"no free port from {_PORTS.start} to {_PORTS.stop} with offsets {offsets}")


def _unbound(port: int) -> bool:
    with socket.socket() as probe:
        try:
            probe.bind(("127.0.0.1", port))
        except OSError:
            return False
    return True


def _reserve(port: int) -> bool:
    with _lock:
        if port in _mine:
            return False
        try:
            fcntl.lockf(_reservations(), fcntl.LOCK_EX | fcntl.LOCK_NB, 1, port)
        except OSError:
            return False
        _mine.add(port)
    return True


@cache
def _reservations() -> int:
    """A file with a locked byte per port handed out, which covers the seconds until a JVM binds it.

    It stays open: the kernel frees the locks when this process ends.
    """
    (CACHE / "locks").mkdir(parents=True, exist_ok=True)
    return os.open(CACHE / "locks" / "ports", os.O_RDWR | os.O_CREAT, 0o644)
