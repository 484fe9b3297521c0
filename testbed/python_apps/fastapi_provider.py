"""A FastAPI service that answers with its version."""

import asyncio
from collections.abc import AsyncIterator

from fastapi import FastAPI
from fastapi.responses import PlainTextResponse, StreamingResponse

from testbed.python_apps.sample import VERSION, instance, streaming

companion = instance()
app = FastAPI()
app.add_middleware(companion.asgi)


@app.get("/hello", response_class=PlainTextResponse)
async def hello(ms: int = 0) -> str:
    await asyncio.sleep(ms / 1000)
    return VERSION


@app.get("/stream")
async def stream(until: str) -> StreamingResponse:
    """Sends the version, and ends when the file `until` exists."""

    async def body() -> AsyncIterator[str]:
        yield VERSION
        while streaming(until):
            await asyncio.sleep(0.02)

    return StreamingResponse(body())


@app.get("/fail")
async def fail() -> str:
    raise RuntimeError("this route always fails")


@app.get("/health")
@app.get("/readyz")
async def health() -> dict[str, bool]:
    return {"online": companion.online}
