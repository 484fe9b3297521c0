"""The other processes behind this instance's address, as under a pre-fork server.

Each reports for itself, but one that is frozen or cut off from Nacos has no report. So each also locks a
byte of an empty file while a fact is true of it: its siblings can see that, and it ends with the process.
"""

import functools
import os
import threading
import zlib
from contextlib import suppress

from nacosctl.companion.log import log
from nacosctl.companion.provider.memory import scratch_folder

_PIDS = 2**22  # the most that Linux has; each fact about an address gets a byte for each
_FACTS = 2**20


class SharedFact:
    def __init__(self, fact: str, service: str, address: str) -> None:
        self._start = zlib.crc32(f"{fact} {service} {address}".encode()) % _FACTS * _PIDS
        self._file, self._seeking = _open(os.getpid())
        self._held = False

    def set(self, true_here: bool) -> None:
        if self._file is not None and true_here != self._held:
            with self._seeking, suppress(OSError):
                os.lseek(self._file, self._start + os.getpid() % _PIDS, os.SEEK_SET)
                os.lockf(self._file, os.F_TLOCK if true_here else os.F_ULOCK, 1)
                self._held = true_here

    def true_of_another(self) -> bool:
        if self._file is None:
            return False
        with self._seeking:
            os.lseek(self._file, self._start, os.SEEK_SET)
            try:
                os.lockf(self._file, os.F_TEST, _PIDS)
            except (BlockingIOError, PermissionError):
                return True
        return False

    def close(self) -> None:
        self.set(False)


@functools.cache
def _open(pid: int) -> tuple[int | None, threading.Lock]:
    """Once for each process, and never closed: that would end all its locks."""
    if hasattr(os, "lockf"):  # not on Windows
        try:
            path = scratch_folder() / f"nacosctl-{os.getuid()}.lock"
            return os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600), threading.Lock()
        except OSError as error:
            log.warning("Workers that share an address cannot see each other: %s", error)
    return None, threading.Lock()
