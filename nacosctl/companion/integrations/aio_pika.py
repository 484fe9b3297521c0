"""aio-pika's consumers and queue iterators, paused in aiormq beneath them."""

import asyncio
import uuid
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any

import aio_pika
from aio_pika.queue import QueueIterator
from aio_pika.robust_queue import RobustQueueIterator
from aiormq import Channel, ChannelInvalidStateError, DuplicateConsumerTag, spec
from aiormq.tools import awaitable

from nacosctl.companion.integrations import amqp
from nacosctl.companion.integrations.hooks import around, require
from nacosctl.companion.integrations.work_switch import WorkSwitch
from nacosctl.companion.log import log

Method = Callable[..., Any]


class _State(amqp.ChannelState):
    def __init__(self, channel: Any, switch: WorkSwitch) -> None:
        self.turning = asyncio.Lock()
        self._loop = asyncio.get_running_loop()
        super().__init__(channel, switch)

    def nudge(self) -> None:
        if not self._loop.is_closed() and not self.channel.is_closed:
            asyncio.run_coroutine_threadsafe(self.follow_switch(), self._loop)

    async def follow_switch(self) -> None:
        async with self.turning:
            for tag, consumer in list(self.consumers.items()):
                try:
                    await self._follow(tag, consumer)
                except Exception as error:
                    self.switch.failed(consumer.name, error)
                    log.warning("Cannot pause or resume the queue %s: %r", consumer.queue, error)

    async def subscribe(self, consumer: amqp.Consumer) -> Any:
        reply = await consumer.request()
        self.started(consumer)
        return reply

    async def _follow(self, tag: str, consumer: amqp.Consumer) -> None:
        if consumer.subscribed and tag not in self.channel.consumers:  # the broker has cancelled it
            self.dropped(tag)
        elif not self.turn(consumer):
            return
        elif consumer.subscribed:
            await self.subscribe(consumer)
        else:
            await self.channel.rpc(spec.Basic.Cancel(tag))
            consumer.cancelling -= 1


def install() -> None:
    require(QueueIterator, "on_message", "__anext__")
    around(Channel, "basic_consume")(partial(_consume, WorkSwitch("aio-pika")))
    around(Channel, "basic_cancel")(_cancel)
    around(Channel, "queue_declare")(_declare)
    around(Channel, "basic_get")(_get)
    around(aio_pika.Channel, "close")(_close_channel)
    around(aio_pika.Connection, "close")(_close_connection)
    for name in ("basic_ack", "basic_nack", "basic_reject"):
        around(Channel, name)(_settle)
    around(QueueIterator, "on_message")(_buffer)
    for kind in (QueueIterator, RobustQueueIterator):
        if "__anext__" in vars(kind):
            around(kind, "__anext__")(_next)
    around(QueueIterator, "close")(_close)


async def _consume(
    switch: WorkSwitch, consume: Method, channel: Any, queue: str, consumer_callback: Method, **options: Any
) -> Any:
    if not amqp.pausable(queue):
        return await consume(channel, queue, consumer_callback, **options)
    state = amqp.state_of(channel) or _State(channel, switch)
    tag = options["consumer_tag"] = options.get("consumer_tag") or f"ctag{channel.number}.{uuid.uuid4().hex}"
    if tag in channel.consumers:
        raise DuplicateConsumerTag(channel.number)
    callback = awaitable(consumer_callback)

    async def on_message(message: Any) -> Any:
        state.delivered(tag, message.delivery.delivery_tag)
        with state.handling(message.delivery.delivery_tag):
            return await callback(message)

    request = partial(consume, channel, queue, on_message, **options)
    async with state.turning:
        consumer = state.consumers[tag] = amqp.Consumer(queue, options.get("no_ack", False), request)
        if options.get("exclusive") and switch.is_on(shared=True):
            switch.release(
                consumer.name
            )  # another instance may have the queue, and the application keeps trying
        return await state.subscribe(consumer) if state.turn(consumer) else spec.Basic.ConsumeOk(tag)


async def _cancel(cancel: Method, channel: Any, consumer_tag: str, **options: Any) -> Any:
    if not (state := amqp.state_of(channel)):
        return await cancel(channel, consumer_tag, **options)
    async with state.turning:
        reply = await cancel(channel, consumer_tag, **options)
        state.given_up(consumer_tag)
        return reply


async def _declare(declare: Method, channel: Any, queue: str = "", **options: Any) -> Any:
    amqp.declared(queue, options.get("exclusive", False), options.get("auto_delete", False))
    return await declare(channel, queue, **options)


async def _get(get: Method, channel: Any, queue: str = "", *args: Any, **options: Any) -> Any:
    amqp.polled(queue)
    return await get(channel, queue, *args, **options)


async def _close_channel(close: Method, channel: Any, *args: Any, **options: Any) -> Any:
    if channel.is_initialized and not channel.is_closed:
        _give_up(await channel.get_underlay_channel())
    return await close(channel, *args, **options)


async def _close_connection(close: Method, connection: Any, *args: Any, **options: Any) -> Any:
    for channel in list(connection.transport.connection.channels.values()) if connection.transport else ():
        _give_up(channel)
    return await close(connection, *args, **options)


def _give_up(channel: Any) -> None:
    """To close a channel that has already broken is only tidying up."""
    if (state := amqp.state_of(channel)) and not channel.is_closed:
        state.given_up(*(tag for tag, consumer in state.consumers.items() if not consumer.subscribed))


async def _settle(settle: Method, channel: Any, delivery_tag: int, *args: Any, **options: Any) -> None:
    await settle(channel, delivery_tag, *args, **options)
    if state := amqp.state_of(channel):
        state.settled(delivery_tag, args[0] if args else options.get("multiple", False))


async def _buffer(put: Method, iterator: Any, message: Any) -> None:
    if state := _state_of(message):
        state.delivered(message.consumer_tag, message.delivery_tag)  # again: no handler has had it yet
    await put(iterator, message)


async def _next(next_message: Method, iterator: Any) -> Any:
    _handling(iterator).close()
    while True:
        message = await next_message(iterator)
        if not (state := _state_of(message)):
            return message
        if not state.should_return(message.delivery_tag):
            _handling(iterator).enter_context(state.handling(message.delivery_tag))
            return message
        await state.follow_switch()
        with suppress(ChannelInvalidStateError):
            await message.reject(requeue=True)


async def _close(close: Method, iterator: Any, *args: Any, **options: Any) -> Any:
    try:
        return await close(iterator, *args, **options)
    finally:
        _handling(iterator).close()


def _handling(iterator: Any) -> ExitStack:
    """Holds the message that the application's loop has, until it asks for the next."""
    stack: ExitStack = vars(iterator).setdefault("_nacosctl", ExitStack())
    return stack


def _state_of(message: Any) -> Any:
    try:
        return amqp.state_of(message.channel)
    except ChannelInvalidStateError:
        return None
