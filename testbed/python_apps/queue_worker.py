"""Consumes in each way that pika and aio-pika offer, and runs APScheduler jobs. None of it mentions the companion."""

import asyncio
import threading
import time
from typing import Any

import aio_pika
import pika
from apscheduler.schedulers.asyncio import AsyncIOScheduler
from apscheduler.schedulers.background import BackgroundScheduler

from testbed.python_apps.sample import BROKER, SERVICE, VERSION, handle, handle_async, instance

companion = instance()


def blocking(kind: str, queue: str = "", auto_ack: bool = False) -> None:
    def on_message(channel: Any, method: Any, properties: object, body: bytes) -> None:
        handle(kind, body.decode())
        if not auto_ack:
            channel.basic_ack(method.delivery_tag)

    channel = pika.BlockingConnection(pika.URLParameters(BROKER)).channel()
    if queue:
        channel.queue_declare(queue, exclusive=True)
    channel.basic_consume(queue or f"{SERVICE}-{kind}", on_message, auto_ack=auto_ack)
    channel.start_consuming()


def threaded() -> None:
    def on_message(channel: Any, method: Any, properties: object, body: bytes) -> None:
        handle("pika-threaded", body.decode())
        channel.basic_ack(method.delivery_tag)

    channel = pika.Connection(pika.URLParameters(BROKER)).channel()
    channel.basic_consume(f"{SERVICE}-pika-threaded", on_message)
    threading.Event().wait()


def generator() -> None:
    channel: Any = pika.BlockingConnection(pika.URLParameters(BROKER)).channel()
    for method, _, body in channel.consume(f"{SERVICE}-pika-generator"):
        handle("pika-generator", body.decode())
        channel.basic_ack(method.delivery_tag)


def select() -> None:
    """Hands each message to a thread, which acks it long after the callback has returned."""

    def work(channel: Any, tag: int, body: bytes) -> None:
        handle("pika-select", body.decode())
        connection.ioloop.add_callback_threadsafe(lambda: channel.basic_ack(tag))

    def on_message(channel: Any, method: Any, properties: object, body: bytes) -> None:
        threading.Thread(target=work, args=[channel, method.delivery_tag, body]).start()

    def on_channel(channel: Any) -> None:
        channel.basic_consume(f"{SERVICE}-pika-select", on_message)

    def on_open(connection: Any) -> None:
        connection.channel(on_open_callback=on_channel)

    connection = pika.SelectConnection(pika.URLParameters(BROKER), on_open)
    connection.ioloop.start()


async def aio() -> None:
    async def on_message(message: aio_pika.abc.AbstractIncomingMessage) -> None:
        async with message.process():
            await handle_async("aio-callback", message.body.decode())

    async def iterate(kind: str, no_ack: bool) -> None:
        async with (await channel.get_queue(f"{SERVICE}-{kind}")).iterator(no_ack=no_ack) as messages:
            async for message in messages:
                await handle_async(kind, message.body.decode())
                if not no_ack:
                    await message.ack()

    channel = await (await aio_pika.connect_robust(BROKER)).channel()
    await (await channel.get_queue(f"{SERVICE}-aio-callback")).consume(on_message)
    await asyncio.gather(iterate("aio-iterator", no_ack=False), iterate("aio-no-ack", no_ack=True))


def job(kind: str) -> None:
    handle(kind, str(time.time_ns()))


async def async_job() -> None:
    await handle_async("async-job", str(time.time_ns()))


async def main() -> None:
    threads, on_loop = BackgroundScheduler(), AsyncIOScheduler()
    threads.add_job(job, "interval", ["job"], seconds=0.2, name="job")
    threads.add_job(job, "interval", ["always-job"], seconds=0.2, id="always-job")
    threads.add_job(job, args=["one-off"], misfire_grace_time=60)
    on_loop.add_job(async_job, "interval", seconds=0.2, name="async-job")
    threads.start()
    on_loop.start()
    for consume, *arguments in [
        (blocking, "pika-blocking"),
        (blocking, "pika-auto-ack", "", True),
        (blocking, "always-queue"),
        (blocking, "private", f"{SERVICE}-private-{VERSION}"),
        (threaded,),
        (generator,),
        (select,),
    ]:
        threading.Thread(target=consume, args=arguments, daemon=True).start()  # type: ignore[arg-type]
    async with companion:
        await aio()


if __name__ == "__main__":
    asyncio.run(main())
