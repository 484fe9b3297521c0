"""What an instance leaves on its host for the next process. All of it may be lost."""

import hashlib
import os
import tempfile
from contextlib import suppress
from pathlib import Path

from nacosctl.companion.log import log


def scratch_folder() -> Path:
    # A container with a read-only root still has /dev/shm, and in a pod that outlives the container.
    return Path("/dev/shm" if os.access("/dev/shm", os.W_OK) else tempfile.gettempdir())


class Memory:
    """One short text, known by `key`."""

    def __init__(self, *key: object) -> None:
        self._name = hashlib.sha256(ascii(key).encode()).hexdigest()[:32]
        self._written: str | None = None

    def read(self) -> str:
        with suppress(OSError, ValueError):
            return (_own_folder() / self._name).read_text(encoding="utf-8")
        return ""

    def write(self, text: str) -> None:
        if text == self._written:
            return
        self._written = text
        try:
            file = _own_folder() / self._name
            if text:
                draft = file.with_suffix(f".{os.getpid()}")
                draft.write_text(text, encoding="utf-8")
                draft.replace(file)
            else:
                file.unlink(missing_ok=True)
        except OSError:
            log.debug("Cannot leave a note for the next process", exc_info=True)


def _own_folder() -> Path:
    user = os.getuid() if hasattr(os, "getuid") else 0
    folder = scratch_folder() / f"nacosctl-{user}"
    folder.mkdir(mode=0o700, exist_ok=True)
    if folder.lstat().st_uid != user:
        raise PermissionError(f"{folder} belongs to another user")
    return folder
