"""The other processes behind this instance's address, as under a pre-fork server.

Each reports for itself, but one that is frozen or cut off from Nacos has no report. So each also holds a
file lock while a fact is true of it, which its siblings can see and which ends with the process.
"""

import os
import tempfile
from contextlib import suppress
from pathlib import Path

from nacosctl.companion.log import log
from nacosctl.protocol import names


class SharedFact:
    def __init__(self, fact: str, service: str, address: str) -> None:
        self._held = False
        self._file: int | None = None
        if not hasattr(os, "lockf"):  # Windows
            return
        try:
            path = _folder() / f"nacosctl-{os.getuid()}-{names.key(service, address)}.{fact}"
            self._file = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
        except OSError as error:
            log.warning("Workers that share %s cannot see each other: %s", address, error)

    def set(self, true_here: bool) -> None:
        if self._file is not None and true_here != self._held:
            os.lseek(self._file, os.getpid(), os.SEEK_SET)  # a byte of its own
            with suppress(OSError):
                os.lockf(self._file, os.F_TLOCK if true_here else os.F_ULOCK, 1)
                self._held = true_here

    def true_of_another(self) -> bool:
        if self._file is None:
            return False
        os.lseek(self._file, 0, os.SEEK_SET)
        try:
            os.lockf(self._file, os.F_TEST, 0)
        except (BlockingIOError, PermissionError):
            return True
        return False

    def close(self) -> None:
        if self._file is not None:
            os.close(self._file)
        self._file = None


def _folder() -> Path:
    # A container with a read-only root still has /dev/shm.
    return Path("/dev/shm" if os.access("/dev/shm", os.W_OK) else tempfile.gettempdir())
