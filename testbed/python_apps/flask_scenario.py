"""The scenarios' provider on Flask."""

from typing import Any

from flask import Flask, Response, request

from testbed.python_apps import scenario

app = Flask(__name__)
app.wsgi_app = scenario.companion.wsgi(app.wsgi_app)  # type: ignore[method-assign, assignment]


@app.errorhandler(scenario.Handled)
def answer_with_status_200(error: Exception) -> str:
    return '{"code":500}'


@app.get("/hello")
def hello() -> str:
    return scenario.hello(request.args)


@app.get("/call")
def call() -> str:
    return scenario.call(request.args)


@app.get("/fail")
def fail() -> str:
    raise RuntimeError("asked to fail")


@app.get("/ticks")
def ticks() -> Response:
    return Response(scenario.ticks(), mimetype="text/event-stream")


@app.route("/actuator/<action>", methods=["GET", "POST"])
def manage(action: str) -> dict[str, Any]:
    return scenario.manage(request.method, action, request.args)
