"""Noticing exceptions that a web framework hands to a handler, which may well answer with status 200."""

import functools
import inspect
import sys
from collections.abc import Callable
from typing import Any

from nacosctl.companion.integrations.hooks import around, when_imported
from nacosctl.companion.provider.requests import mark_handled

Method = Callable[..., Any]

_STARLETTE = "starlette.middleware.exceptions"
# The module, the class, and the method that is given a view's exception.
_ENTRY_POINTS = [
    ("django.core.handlers.base", "BaseHandler", "process_exception_by_middleware"),
    ("flask", "Flask", "handle_exception"),
    ("flask", "Flask", "handle_user_exception"),
    ("rest_framework.views", "APIView", "handle_exception"),
]


def install() -> None:
    when_imported(_STARLETTE, _starlette)
    for module, kind, method in _ENTRY_POINTS:
        when_imported(module, functools.partial(_watch, module, kind, method))


def _starlette() -> None:
    @around(sys.modules[_STARLETTE].ExceptionMiddleware, "add_exception_handler")
    def _(add: Method, middleware: object, kind: object, handler: Method) -> None:
        add(middleware, kind, _noticed(handler))


def _watch(module: str, kind: str, method: str) -> None:
    around(getattr(sys.modules[module], kind), method)(_notice)


def _notice(handler: Method, *arguments: Any, **options: Any) -> Any:
    mark_handled()
    return handler(*arguments, **options)


def _noticed(handler: Method) -> Method:
    """Async only if `handler` is, since Starlette runs the others on a thread."""

    async def awaited(*arguments: Any) -> Any:
        return await _notice(handler, *arguments)

    inner = handler
    while isinstance(inner, functools.partial):
        inner = inner.func
    is_async = inspect.iscoroutinefunction(inner) or inspect.iscoroutinefunction(type(inner).__call__)
    return awaited if is_async else functools.partial(_notice, handler)
