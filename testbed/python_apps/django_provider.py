"""A Django service that answers exceptions with status 200, from a middleware and from REST framework."""

import importlib
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.http import HttpResponse, JsonResponse
from django.urls import path

from testbed.python_apps.sample import VERSION, instance

companion = instance()


class AnswerWithStatus200:
    def __init__(self, following: Callable[[Any], Any]) -> None:
        self._following = following

    def __call__(self, request: Any) -> Any:
        return self._following(request)

    def process_exception(self, request: Any, error: Exception) -> Any:
        return JsonResponse({"code": 500})


def rest_handler(error: Exception, context: Any) -> Any:
    return JsonResponse({"code": 4000})


def fail(request: Any) -> Any:
    raise RuntimeError("this route always fails")


settings.configure(
    ALLOWED_HOSTS=["127.0.0.1"],
    ROOT_URLCONF=__name__,
    MIDDLEWARE=[f"{__name__}.AnswerWithStatus200"],
    REST_FRAMEWORK={
        "EXCEPTION_HANDLER": rest_handler,
        "DEFAULT_AUTHENTICATION_CLASSES": [],
        "UNAUTHENTICATED_USER": None,
    },
)
app = companion.wsgi(get_wsgi_application())
api_view = importlib.import_module("rest_framework.decorators").api_view  # it reads the settings as it loads
urlpatterns = [
    path("health", lambda request: HttpResponse()),
    path("hello", lambda request: HttpResponse(VERSION)),
    path("fail", fail),
    path("rest", api_view()(fail)),
]
