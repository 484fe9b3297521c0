"""Downloads and builds, kept outside the checkout."""

import fcntl
import hashlib
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

CACHE = Path(
    os.environ.get("NACOSCTL_CACHE")
    or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "nacosctl"
).absolute()

# What an IDE or a build by hand leaves among the sources.
LEFTOVERS = ("target", "__pycache__")


class MissingToolchain(Exception):
    """A component needs a program that is not installed."""


def require(program: str, component: str) -> str:
    """The path of `program`, which `component` cannot do without."""
    path = shutil.which(program)
    if path is None:
        raise MissingToolchain(f"{component} needs `{program}`, which is not on PATH")
    return path


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other threads and processes out. The lock goes when its holder dies."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def cached(name: str, inputs: Iterable[Path | str], build: Callable[[Path], None]) -> Path:
    """The folder that `build` fills, once per state of `inputs` (files, folders or plain text).

    It is built in its final place, so a build may record absolute paths.
    """
    folder = CACHE / f"{name}-{_digest(inputs)}"
    finished = folder / ".finished"
    with locked(CACHE / "locks" / folder.name):
        if not finished.exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            build(folder)
            finished.touch()
    return folder


def _digest(inputs: Iterable[Path | str]) -> str:
    digest = hashlib.sha256()
    for item in inputs:
        for part in _contents(item) if isinstance(item, Path) else [item.encode()]:
            digest.update(hashlib.sha256(part).digest())
    return digest.hexdigest()[:16]


def _contents(path: Path) -> Iterator[bytes]:
    # Names but not locations, so that every checkout shares a build.
    yield path.name.encode()
    if not path.is_dir():
        yield path.read_bytes()
        return
    for child in sorted(path.iterdir()):
        if child.name not in LEFTOVERS:
            yield from _contents(child)
    yield b"/"
