"""A Flask service that answers with its version."""

import time
from collections.abc import Iterator

from flask import Flask, request

from testbed.python_apps.sample import VERSION, instance, streaming

companion = instance()
app = Flask(__name__)
app.wsgi_app = companion.wsgi(app.wsgi_app)  # type: ignore[method-assign, assignment]


@app.get("/hello")
def hello() -> str:
    time.sleep(request.args.get("ms", 0, type=int) / 1000)
    return VERSION


@app.get("/stream")
def stream() -> Iterator[str]:
    """Sends the version, and ends when the file `until` exists."""

    def body(until: str) -> Iterator[str]:
        yield VERSION
        while streaming(until):
            time.sleep(0.02)

    return body(request.args["until"])


@app.get("/fail")
def fail() -> str:
    raise RuntimeError("this route always fails")


@app.get("/health")
@app.get("/readyz")
def health() -> dict[str, bool]:
    return {"online": companion.online}
