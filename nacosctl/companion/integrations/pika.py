"""pika's consumers, on any kind of connection.

A pause cancels the consumer at the broker only. pika still believes in it, so `start_consuming` keeps running.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import partial
from typing import Any

from pika import frame, spec
from pika.adapters.blocking_connection import BlockingChannel
from pika.channel import Channel
from pika.connection import Connection

from nacosctl.companion.integrations import amqp
from nacosctl.companion.integrations.hooks import around, require
from nacosctl.companion.integrations.work_switch import WorkSwitch

Method = Callable[..., Any]

_SETTLING = (spec.Basic.Ack, spec.Basic.Nack, spec.Basic.Reject)


class _State(amqp.ChannelState):
    def __init__(self, channel: Any, switch: WorkSwitch) -> None:
        super().__init__(channel, switch)
        channel.add_on_close_callback(lambda _, reason: self.broken(reason))

    def nudge(self) -> None:
        self.channel.connection._adapter_add_callback_threadsafe(self.follow_switch)

    def follow_switch(self) -> None:
        for tag, consumer in list(self.consumers.items()):
            if not self.channel.is_open or tag not in self.channel._consumers:
                self.dropped(tag)
            elif not self.turn(consumer):
                continue
            elif consumer.subscribed:
                # BlockingChannel takes a ConsumeOk that it has not asked for as an error. A broker that refuses
                # the consumer closes the channel, so its answer to a needless cancel confirms it just as well.
                self.channel._rpc(spec.Basic.Consume(**{**consumer.request, "nowait": True}))
                self._cancel(f"{tag}.none", partial(_confirmed, self, consumer))
            else:
                self._cancel(tag, partial(_cancelled, consumer))

    def _cancel(self, tag: str, on_ok: Method) -> None:
        self.channel._rpc(spec.Basic.Cancel(tag), on_ok, [(spec.Basic.CancelOk, {"consumer_tag": tag})])

    def admit(self, delivery_tag: int, channel: Any) -> bool:
        """Whether to handle a message that `channel`, the application's, has kept waiting."""
        if not self.should_return(delivery_tag):
            return True
        # The cancel goes first, or the message would come straight back.
        if isinstance(channel, BlockingChannel):
            self.follow_switch()
        else:
            self.nudge()
        channel.basic_reject(delivery_tag, requeue=True)
        return False


def install() -> None:
    require(Channel, "_rpc", "_send_method")
    require(Connection, "_adapter_add_callback_threadsafe")
    around(Channel, "basic_consume")(partial(_consume, WorkSwitch("pika")))
    around(Channel, "_send_method")(_send)
    around(Channel, "basic_cancel")(_cancel)
    around(BlockingChannel, "basic_consume")(partial(_consume_buffered, "_impl"))
    around(BlockingChannel, "consume")(_generate)
    if threaded := sys.modules.get("pika.adapters.thread_safe_connection"):  # newer versions only
        around(threaded.Channel, "basic_consume")(partial(_consume_buffered, "_channel"))


def _cancelled(consumer: amqp.Consumer, _: object) -> None:
    consumer.cancelling -= 1


def _confirmed(state: _State, consumer: amqp.Consumer, _: object) -> None:
    state.started(consumer)


def _cancel(cancel: Method, channel: Any, consumer_tag: str = "", *args: Any, **kwargs: Any) -> None:
    cancel(channel, consumer_tag, *args, **kwargs)
    if state := amqp.state_of(channel):
        state.given_up(consumer_tag)


def _consume(
    switch: WorkSwitch,
    consume: Method,
    channel: Any,
    queue: str,
    on_message_callback: Method,
    *args: Any,
    **kwargs: Any,
) -> Any:
    if not amqp.pausable(queue):
        return consume(channel, queue, on_message_callback, *args, **kwargs)
    state = amqp.state_of(channel) or _State(channel, switch)
    buffered = str(getattr(on_message_callback, "__module__", "")).startswith("pika.adapters.")

    def on_message(channel: Any, method: Any, *message: Any) -> None:
        state.delivered(method.consumer_tag, method.delivery_tag)
        with nullcontext() if buffered else state.handling(method.delivery_tag):
            on_message_callback(channel, method, *message)

    def send(request: Any, on_ok: Method, replies: Any) -> None:
        del channel._rpc
        consumer = state.consumers[request.consumer_tag] = amqp.Consumer(queue, request.no_ack, vars(request))
        if state.turn(consumer):
            if request.exclusive:  # another instance may have the queue, and the application keeps trying
                state.started(consumer)

            def confirmed(ok: Any) -> None:
                state.started(consumer)
                on_ok(ok)

            channel._rpc(request, confirmed, replies)
            return
        ok = frame.Method(channel.channel_number, spec.Basic.ConsumeOk(request.consumer_tag))
        channel.connection._adapter_add_callback_threadsafe(partial(_confirm, channel, ok, on_ok))

    channel._rpc = send  # for this one call: pika does its bookkeeping, and we decide what is sent
    try:
        return consume(channel, queue, on_message, *args, **kwargs)
    finally:
        vars(channel).pop("_rpc", None)


def _confirm(channel: Any, ok: Any, on_ok: Method) -> None:
    channel.callbacks.process(channel.channel_number, ok, channel, ok)
    on_ok(ok)


def _send(send: Method, channel: Any, method: Any, *content: Any, **kwargs: Any) -> Any:
    result = send(channel, method, *content, **kwargs)
    if isinstance(method, spec.Queue.Declare):
        amqp.declared(str(method.queue), method.exclusive, method.auto_delete)
    elif isinstance(method, spec.Basic.Get):
        amqp.polled(str(method.queue))
    elif isinstance(method, _SETTLING) and (state := amqp.state_of(channel)):
        state.settled(method.delivery_tag, getattr(method, "multiple", False))
    return result


def _consume_buffered(
    inner: str,
    consume: Method,
    channel: Any,
    queue: str,
    on_message_callback: Method,
    *args: Any,
    **kwargs: Any,
) -> Any:
    """For the channels that wrap an `inner` one, and queue its messages for their callbacks."""

    def on_message(channel: Any, method: Any, *message: Any) -> None:
        state = amqp.state_of(getattr(channel, inner))
        if state.admit(method.delivery_tag, channel):
            with state.handling(method.delivery_tag):
                on_message_callback(channel, method, *message)

    return consume(
        channel, queue, on_message if amqp.pausable(queue) else on_message_callback, *args, **kwargs
    )


def _generate(generate: Method, channel: Any, *args: Any, **kwargs: Any) -> Iterator[Any]:
    for message in generate(channel, *args, **kwargs):
        method, state = message[0], amqp.state_of(channel._impl)
        if not method or not state:
            yield message
        elif state.admit(method.delivery_tag, channel):
            with state.handling(method.delivery_tag):
                yield message
