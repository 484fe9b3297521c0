"""Listeners that connect again when they fail, on queues that are shared, its own, or cannot be held."""

import asyncio
import threading
import time
from contextlib import suppress
from typing import Any

import aio_pika
import pika

from testbed.python_apps.sample import BROKER, SERVICE, handle, handle_async, instance

companion = instance()


def blocking(kind: str, **declaration: Any) -> None:
    while True:
        with (
            suppress(pika.exceptions.AMQPError),
            pika.BlockingConnection(pika.URLParameters(BROKER)) as connection,
        ):
            channel, queue = connection.channel(), f"{SERVICE}-{kind}"
            if declaration:
                channel.queue_declare(queue, **declaration)
            channel.basic_consume(queue, lambda *message: handle(kind, message[-1].decode()), auto_ack=True)
            channel.start_consuming()
        time.sleep(0.5)


async def aio() -> None:
    async def on_message(message: aio_pika.abc.AbstractIncomingMessage) -> None:
        await handle_async("aio", message.body.decode())

    # Listeners that the application gives up while they are held are not waiting to start.
    for close_connection in (False, True):
        connection = await aio_pika.connect(BROKER)
        channel = await connection.channel()
        await (await channel.get_queue(f"{SERVICE}-given-up-{close_connection}", ensure=False)).consume(
            on_message
        )
        await (connection if close_connection else channel).close()
    with pika.BlockingConnection(pika.URLParameters(BROKER)) as brief:
        brief.channel().basic_consume(f"{SERVICE}-given-up", print)

    connection = await aio_pika.connect(BROKER)
    while True:
        with suppress(aio_pika.AMQPException):
            channel = await connection.channel()
            await (await channel.get_queue(f"{SERVICE}-aio", ensure=False)).consume(on_message, no_ack=True)
            while not channel.is_closed:
                await asyncio.sleep(0.1)
        await asyncio.sleep(0.5)


async def main() -> None:
    for kind, declaration in {
        "pika": {},
        "7b1d0c52-8f0e-4a3b-9d55-0c2f6a1e9b44": {"durable": True},
        "auto-delete": {"durable": True, "auto_delete": True},
    }.items():
        threading.Thread(target=blocking, args=[kind], kwargs=declaration, daemon=True).start()
    async with companion:
        await aio()


if __name__ == "__main__":
    asyncio.run(main())
