"""An id of the running build, from the application's own source files.

It holds no path, time or byte code, so a build has one id on every host. Whatever may differ between hosts
is left out: to take two builds for one costs a check, but to take one for two keeps an instance offline.
"""

import hashlib
import inspect
import os
import re
import sysconfig
from collections.abc import Iterator
from pathlib import Path

from nacosctl.companion.log import log

_PER_HOST = re.compile(
    r"(^|_)(setting|conf|config|configuration|secret|credential|local|env)s?(_|\.|$)|^\.", re.IGNORECASE
)
_PINNED_LIBRARIES = ("requirements.txt", "uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock")
_FROM = re.compile(rb"^[ \t]*from[ \t]+(\w+)", re.MULTILINE)
_IMPORT = re.compile(rb"^[ \t]*import[ \t]+([\w., \t]+)", re.MULTILINE)
_STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib"))


def running_build() -> str:
    """Of the code that is creating the companion. Empty if that has no source files."""
    try:
        places = list(_callers())
        # A team's library may create the companion for an application that is not installed as a package.
        own = [(root, name) for root, name in places if not _holds_libraries(root)] or places[:1]
        if not own:
            return ""
        root = own[0][0]
        return build_id(root, {name for other, name in own if other == root})
    except OSError as error:
        log.warning("Cannot tell which build this is, so give Companion a build: %s", error)
        return ""


def build_id(root: Path, names: set[str]) -> str:
    """Of the top-level packages and modules `names` in `root`, and those there that they import."""
    follow = not _holds_libraries(root)
    contents: dict[Path, bytes] = {}
    waiting, seen = set(names), set()
    while waiting:
        seen.add(name := waiting.pop())
        for file in _sources(root, name):
            contents[file] = file.read_bytes()
            if follow:
                waiting |= _imports(contents[file]) - seen
    if not contents:
        return ""
    contents |= {file: file.read_bytes() for name in _PINNED_LIBRARIES if (file := root / name).is_file()}
    digests = sorted(
        (file.relative_to(root).as_posix(), hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest())
        for file, content in contents.items()
    )
    return hashlib.sha256(ascii(digests).encode()).hexdigest()[:12]


def _callers() -> Iterator[tuple[Path, str]]:
    """For each file on the stack, the innermost first: the folder it is imported from, and its top-level name."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        file, package = frame.f_globals.get("__file__"), frame.f_globals.get("__package__") or ""
        if not isinstance(file, str) or package.partition(".")[0] == "nacosctl":
            continue
        top = Path(file).absolute()
        for _ in filter(None, package.split(".")):
            top = top.parent
        if top.parent != _STANDARD_LIBRARY:
            yield top.parent, top.stem


def _holds_libraries(root: Path) -> bool:
    """As site-packages does, or the folder of a server's launcher."""
    return any(root.glob("*.dist-info")) or root.name in ("site-packages", "dist-packages", "bin", "Scripts")


def _sources(root: Path, name: str) -> Iterator[Path]:
    files = [root / f"{name}.py"]
    for folder, folders, found in os.walk(root / name):
        folders[:] = [each for each in folders if _is_code(Path(folder, each))]
        files += (Path(folder, each) for each in found if each.endswith(".py"))
    for file in files:
        if file.is_file() and not any(map(_PER_HOST.search, file.relative_to(root).parts[-2:])):
            yield file


def _is_code(folder: Path) -> bool:
    """Not a virtual environment, nor a folder of uploads or the like."""
    return folder.name.isidentifier() and any(folder.glob("*.py"))


def _imports(source: bytes) -> set[str]:
    lists = b",".join(_IMPORT.findall(source))
    return {name.decode() for name in [*_FROM.findall(source), *re.findall(rb"(?:^|,)\s*(\w+)", lists)]}
