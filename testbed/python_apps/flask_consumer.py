"""A Flask application that makes one load-balanced call for each request."""

from contextlib import suppress

import httpx
from flask import Flask, request

from nacosctl.companion import Companion, NoInstance
from testbed.python_apps.sample import SERVICE

companion = Companion(app="flask-consumer", ip="127.0.0.1")
provider = httpx.Client(transport=companion.transport(SERVICE), base_url="http://provider", timeout=120)
app = Flask(__name__)
app.wsgi_app = companion.wsgi(app.wsgi_app)  # type: ignore[method-assign, assignment]


@app.get("/call/<path>")
def call(path: str) -> tuple[bytes, int]:
    try:
        answer = provider.get(f"/{path}?{request.query_string.decode()}")
    except httpx.HTTPError as error:
        return repr(error).encode(), 502
    return answer.content, answer.status_code


@app.get("/health")
def health() -> str:
    """Looks the service up without calling it, so that the consumer is subscribed once it is ready."""
    with suppress(NoInstance), companion.pick(SERVICE):
        pass
    return "ok"
