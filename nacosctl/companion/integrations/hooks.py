"""Reaching into a library without importing one that the application does not use."""

import functools
import importlib.util
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from typing import Any

from nacosctl.companion.log import log


def around(owner: Any, name: str) -> Callable[[Callable[..., Any]], None]:
    """Replace a method by the decorated function, which gets the original as its first argument."""
    original = getattr(owner, name)

    def replace(function: Callable[..., Any]) -> None:
        @functools.wraps(original)
        def method(*args: Any, **kwargs: Any) -> Any:
            return function(original, *args, **kwargs)

        setattr(owner, name, method)

    return replace


def require(owner: Any, *names: str) -> None:
    """Check private names before anything is replaced, and not when a switch needs them."""
    for name in names:
        getattr(owner, name)


def when_imported(module: str, action: Callable[[], None]) -> None:
    if module in sys.modules:
        _guarded(module, action)
    else:
        sys.meta_path.insert(0, _Watcher(module, action))


def _guarded(module: str, action: Callable[[], None]) -> None:
    try:
        action()
    except Exception:  # it must not fail the application's import
        log.exception("The companion cannot work with this version of %s", module)


class _Watcher:
    def __init__(self, module: str, action: Callable[[], None]) -> None:
        self._module, self._action = module, action
        self._looking = False

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        if name != self._module or self._looking:
            return None
        self._looking = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._looking = False
        if spec and spec.loader:

            @around(spec.loader, "exec_module")
            def _(execute: Callable[[Any], None], module: Any) -> None:
                execute(module)
                if module.__name__ == name and self in sys.meta_path:
                    sys.meta_path.remove(self)
                    _guarded(name, self._action)

        return spec
