"""Starting several applications side by side."""

import contextlib
from collections.abc import Iterator
from typing import Any


@contextlib.contextmanager
def together(*applications: Any) -> Iterator[tuple[Any, ...]]:
    with contextlib.ExitStack() as stack:
        for application in applications:
            stack.push(application.start())
        for application in applications:
            application.ready()
        yield applications
