"""A cancel signal ends the command, whatever code it lands in."""

import contextlib
import signal
import time

import pytest

from nacosctl.cli.signals import REPEAT, cancellable
from nacosctl.errors import Cancelled, Failure, Refused
from nacosctl.nacos.parallel import each


def cancel():
    signal.raise_signal(signal.SIGINT)


def in_a_finalizer():
    class Garbage:
        def __del__(self):
            cancel()

    Garbage()


def under(kind):
    def swallow():
        with contextlib.suppress(kind):
            cancel()

    return swallow


def while_handling_a_failure():
    try:
        raise Refused("No.")
    except Refused:
        under(Exception)()
        time.sleep(30)


def twice():
    under(Exception)()
    with contextlib.suppress(Exception):
        time.sleep(30)


SWALLOWS = [in_a_finalizer, under(Failure), under(BaseException), while_handling_a_failure, twice]


@pytest.mark.filterwarnings("error")  # such as "Exception ignored in"
@pytest.mark.parametrize("swallow", SWALLOWS)
def test_a_swallowed_signal_still_stops_the_work(swallow):
    done = []

    def work():
        swallow()
        time.sleep(30)
        done.append(True)

    with pytest.raises(Cancelled) as raised, cancellable():
        work()
    assert (raised.value.exit_code, done) == (130, [])


def test_a_signal_swallowed_at_the_very_end_is_no_success():
    with pytest.raises(Cancelled), cancellable():
        under(Exception)()


def test_cleaning_up_is_not_interrupted_and_nothing_comes_later():
    cleaned = []

    def clean(_):
        try:
            raise Refused("No.")
        except Refused:
            time.sleep(3 * REPEAT)
        cleaned.append(True)

    def work():
        try:
            cancel()
        finally:
            each(clean, range(2))

    before = signal.getsignal(signal.SIGINT)
    with pytest.raises(Cancelled), cancellable():
        work()
    assert len(cleaned) == 2
    assert (signal.getsignal(signal.SIGINT), signal.getitimer(signal.ITIMER_REAL)) == (before, (0, 0))
