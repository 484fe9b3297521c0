"""The scenarios' provider on FastAPI."""

from typing import Any

from fastapi import FastAPI, Request, WebSocket
from fastapi.responses import JSONResponse, PlainTextResponse, StreamingResponse

from testbed.python_apps import scenario

app = FastAPI(default_response_class=PlainTextResponse)
app.add_middleware(scenario.companion.asgi)


@app.exception_handler(scenario.Handled)
async def answer_with_status_200(request: Request, error: Exception) -> JSONResponse:
    return JSONResponse({"code": 500})


@app.get("/hello")
def hello(request: Request) -> str:
    return scenario.hello(request.query_params)


@app.get("/call")
def call(request: Request) -> str:
    return scenario.call(request.query_params)


@app.get("/fail")
def fail() -> str:
    raise RuntimeError("asked to fail")


@app.get("/ticks")
def ticks() -> StreamingResponse:
    return StreamingResponse(scenario.ticks(), media_type="text/event-stream")


@app.websocket("/socket")
async def socket(connection: WebSocket) -> None:
    await connection.accept()
    await connection.receive()


@app.api_route("/actuator/{action}", methods=["GET", "POST"], response_class=JSONResponse)
def manage(action: str, request: Request) -> dict[str, Any]:
    return scenario.manage(request.method, action, request.query_params)
