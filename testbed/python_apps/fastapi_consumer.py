"""A FastAPI application that makes one load-balanced call for each request."""

from contextlib import suppress

import httpx
from fastapi import FastAPI, Request, Response

from nacosctl.companion import Companion, NoInstance
from testbed.python_apps.sample import SERVICE

companion = Companion(app="fastapi-consumer", ip="127.0.0.1")
provider = httpx.AsyncClient(
    transport=companion.async_transport(SERVICE), base_url="http://provider", timeout=120
)
app = FastAPI()
app.add_middleware(companion.asgi)


@app.get("/call/{path}")
async def call(path: str, request: Request) -> Response:
    try:
        answer = await provider.get(f"/{path}?{request.url.query}")
    except httpx.HTTPError as error:
        return Response(repr(error), 502)
    return Response(answer.content, answer.status_code)


@app.get("/health")
async def health() -> None:
    """Looks the service up without calling it, so that the consumer is subscribed once it is ready."""
    with suppress(NoInstance), await companion.apick(SERVICE):
        pass
