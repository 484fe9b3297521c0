"""The ramp that a consumer computes."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nacosctl.companion.consumer.warm_up import WarmUp
from nacosctl.protocol import warm_up

VECTORS = json.loads((Path(__file__).parents[2] / "docs/protocol-vectors.json").read_text())
quick = settings(derandomize=True, max_examples=150, deadline=None)
seconds = st.integers(1, 3600)
clocks = st.integers(-(10**9), 10**9)
addresses = st.sets(st.sampled_from("abc"), min_size=1)


@pytest.mark.parametrize("case", VECTORS["warm_ups"], ids=lambda case: case["about"])
def test_the_vectors(case):
    ramps = WarmUp()
    for event in case["events"]:
        now = event["at"] / 1000
        if "signal" in event:
            ramps.signalled(event["signal"], now)
        elif "list" in event:
            ramps.listed(event["list"], now)
        else:
            assert ramps.factors(now) == pytest.approx(event["factors"])
    assert ramps.last_signal == case["last"]


@quick
@given(seconds, clocks, st.integers(0, 60), st.lists(st.integers(0, 4000), min_size=1))
def test_the_share_depends_only_on_the_time_since_going_online(length, clock, delay, ages):
    ramps = WarmUp()
    ramps.signalled(f"1 {length * 1000} 0 a", clock)
    ramps.listed({"a", "b"}, clock + delay)
    for age in ages:
        expected = {"a": max(age / length, 0.01)} if age < length else {}
        assert ramps.factors(clock + delay + age) == pytest.approx(expected)


@quick
@given(st.lists(st.tuples(st.integers(0, 20), addresses, st.none() | st.integers(0, 60))))
def test_an_instance_that_is_warming_up_never_loses_share(events):
    ramps, now, before = WarmUp(), 0, {}
    for number, (pause, some, age) in enumerate(events):
        now += pause
        if age is None:
            ramps.listed(some, now)
            before = {address: factor for address, factor in before.items() if address in some}
            assert ramps.factors(now).keys() <= some
        else:
            ramps.signalled(f"{number} 60000 {age * 1000} {' '.join(sorted(some))}", now)
        factors = ramps.factors(now)
        assert all(0.01 <= factor < 1 for factor in factors.values())
        assert all(factors.get(address, 1) >= factor for address, factor in before.items())
        before = dict.fromkeys(before, 1) | factors


@quick
@given(st.lists(st.ip_addresses(), max_size=120), seconds)
def test_any_number_of_addresses_fits_in_signals(ips, length):
    cold = [f"{ip}:8080" for ip in ips]
    texts = [str(signal) for signal in warm_up.signals(2**52, length, length, cold)]
    assert all(len(warm_up.KEY + text) <= 1024 for text in texts)
    assert [address for text in texts for address in warm_up.parse(text).addresses] == cold


@quick
@given(st.text("0123456789 a:-\n\u0661", max_size=20))
def test_no_text_takes_an_instance_out(text):
    ramps = WarmUp()
    ramps.listed({"a"}, 0)
    ramps.signalled(text, 0)
    assert ramps.factors(0).get("a", 1) >= 0.01
