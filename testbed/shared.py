"""A JSON file that names running servers by kind, so that several processes can use them."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from testbed.cache import locked
from testbed.server import Server


def read(file: Path) -> dict[str, Server]:
    return {kind: Server(**entry) for kind, entry in _entries(file).items()}


@contextmanager
def published(file: Path, server: Server) -> Iterator[None]:
    """Name `server` in the file for the length of the block, beside those of other processes."""
    entry = asdict(server)
    with _editing(file) as entries:
        entries[server.kind] = entry
    try:
        yield
    finally:
        with _editing(file) as entries:
            if entries.get(server.kind) == entry:
                del entries[server.kind]


def _entries(file: Path) -> dict[str, Any]:
    return json.loads(file.read_text()) if file.exists() else {}


@contextmanager
def _editing(file: Path) -> Iterator[dict[str, Any]]:
    with locked(file.with_suffix(".lock")):
        entries = _entries(file)
        yield entries
        draft = file.with_suffix(".draft")
        draft.write_text(json.dumps(entries, indent=2) + "\n")
        draft.replace(file)
