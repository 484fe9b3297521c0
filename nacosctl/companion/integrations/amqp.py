"""What pika and aio-pika have in common: a channel's consumers, and its messages in flight."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from nacosctl.companion.integrations.owners import OWNERS
from nacosctl.companion.integrations.work_switch import WorkSwitch

_UUID = re.compile(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}", re.IGNORECASE)

_exclusive_queues: set[str] = set()
_auto_delete_queues: set[str] = set()


def declared(queue: str, exclusive: bool, auto_delete: bool) -> None:
    if queue and (exclusive or auto_delete):
        (_exclusive_queues if exclusive else _auto_delete_queues).add(queue)


def is_shared(queue: str) -> bool:
    """A queue with a UUID in its name was made for one instance."""
    return not _UUID.search(queue)


def pausable(queue: str, auto_delete: bool = False) -> bool:
    """Not reply queues, which running work waits on, nor those that the broker deletes on a cancel."""
    if not queue or queue.startswith("amq.") or queue in _exclusive_queues or OWNERS.always_on(queue):
        return False
    if not auto_delete and queue not in _auto_delete_queues:
        return True
    if is_shared(queue):
        OWNERS.cannot_hold(f"queue {queue} (auto-delete)")
    return False


def polled(queue: str) -> None:
    if is_shared(queue) and pausable(queue):
        OWNERS.cannot_hold(f"queue {queue} (basic_get)")


@dataclass(eq=False)
class Consumer:
    queue: str
    auto_ack: bool
    request: Any  # what it takes to consume again
    subscribed: bool = False
    cancelling: int = 0

    @property
    def name(self) -> str:
        return f"queue {self.queue}"


class ChannelState(ABC):
    """A message is `_unsettled` from its delivery to its ack, and `_running` while a handler has it."""

    def __init__(self, channel: Any, switch: WorkSwitch) -> None:
        self.channel, self.switch = channel, switch
        self.consumers: dict[str, Consumer] = {}
        self._unsettled: dict[int, Consumer] = {}
        self._running: dict[object, Consumer] = {}
        channel._nacosctl = self
        switch.watch(self)

    @abstractmethod
    def nudge(self) -> None: ...

    def busy(self) -> set[str]:
        # In the order that a message passes through them, so that none is missed.
        held = [each for each in self.consumers.copy().values() if each.subscribed or each.cancelling]
        held += self._unsettled.copy().values()
        if self.channel.is_closed:  # the broker has taken those back
            held = []
        return {each.name for each in [*held, *self._running.copy().values()]}

    def turn(self, consumer: Consumer) -> bool:
        """Whether the caller must now subscribe or cancel; `consumer.subscribed` says which."""
        with self.switch.lock:
            on = self.switch.is_on(shared := is_shared(consumer.queue))
            if not on:
                self.switch.hold(consumer.name, shared)
            if consumer.subscribed == on:
                return False
            consumer.cancelling += consumer.subscribed
            consumer.subscribed = on
            return True

    def given_up(self, *consumer_tags: str) -> None:
        """The application has cancelled them, so they are not waiting to start."""
        for tag in consumer_tags:
            if consumer := self.consumers.get(tag):
                self.switch.release(consumer.name)
            self.dropped(tag)

    def started(self, consumer: Consumer) -> None:
        """The broker has confirmed it."""
        with self.switch.lock:
            if consumer.subscribed:
                self.switch.release(consumer.name)

    def broken(self, error: BaseException) -> None:
        for consumer in self.consumers.copy().values():
            self.switch.failed(consumer.name, error)

    def dropped(self, consumer_tag: str) -> None:
        """The application or the broker has cancelled it for good."""
        if (consumer := self.consumers.pop(consumer_tag, None)) and consumer.auto_ack:
            for tag in [tag for tag, each in self._unsettled.copy().items() if each is consumer]:
                self._unsettled.pop(tag, None)

    def delivered(self, consumer_tag: str, delivery_tag: int) -> None:
        if consumer := self.consumers.get(consumer_tag):
            self._unsettled[delivery_tag] = consumer

    def settled(self, delivery_tag: int, multiple: bool) -> None:
        for tag in list(self._unsettled) if multiple else [delivery_tag]:
            consumer = self._unsettled.get(tag)
            if consumer and not consumer.auto_ack and (tag <= delivery_tag or not delivery_tag):
                self._unsettled.pop(tag, None)

    def should_return(self, delivery_tag: int) -> bool:
        """Whether a prefetched message goes back to its queue. One that needs no ack cannot."""
        consumer = self._unsettled.get(delivery_tag)
        return bool(consumer and not consumer.auto_ack and not self.switch.is_on(is_shared(consumer.queue)))

    @contextmanager
    def handling(self, delivery_tag: int) -> Iterator[None]:
        key = object()
        if consumer := self._unsettled.get(delivery_tag):
            self._running[key] = consumer
            if consumer.auto_ack:
                self._unsettled.pop(delivery_tag, None)
        try:
            yield
        finally:
            self._running.pop(key, None)


def state_of(channel: Any) -> Any:
    return getattr(channel, "_nacosctl", None)
