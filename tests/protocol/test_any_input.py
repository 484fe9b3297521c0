"""Whatever our parsers are given, they refuse it or return something that the rest can use."""

import dataclasses
import json
import math
import types
import typing

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nacosctl import words
from nacosctl.cli.settings.resolve import parse
from nacosctl.cli.settings.table import SPECS
from nacosctl.errors import BadUsage
from nacosctl.model.journal import Journal
from nacosctl.protocol import carrier, codec
from nacosctl.protocol.address import BadAddress, bases, grpc_address, parse_servers
from nacosctl.protocol.intent import Intent
from nacosctl.protocol.reports import ConsumerReport, ProviderReport

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)

PIECES = "http:// https:// nacos 10.0.0.5 ::1 [::1] [ ] : :8848 . / % %25 # , ; - _ 0 1 65535 1e9 s m h xn-- 中 ² ٣ ß"
typed = st.lists(
    st.sampled_from([*PIECES.split(), "index.html", " ", "\0", "\udc80", "9" * 400]) | st.characters(),
    max_size=6,
).map("".join)


@seeded
@given(st.tuples(st.sampled_from(["", "http://", "nacos", "http://nacos/"]), typed).map("".join))
def test_a_server_address_can_be_dialled_and_reads_the_same_again(text):
    try:
        urls = parse_servers(text)
    except BadAddress:
        return
    assert parse_servers(",".join(urls)) == urls
    for url in urls:
        host, port = grpc_address(url)
        assert host.encode("idna") and port == (httpx.URL(url).port or port - 1000) + 1000
        assert httpx.URL(url).port != 0
        for base in bases(url):
            assert httpx.Request("GET", f"{base}/v1").url.path.endswith("/v1")


@seeded
@given(st.sampled_from(["", "http://", "1"]), typed)
def test_a_value_is_refused_or_usable(start, text):
    for name in SPECS:
        try:
            parsed = parse(name, [start + text], name)
        except BadUsage:
            continue
        for value in parsed if isinstance(parsed, tuple) else [parsed]:
            assert not isinstance(value, float) or math.isfinite(value)
            assert not isinstance(value, str) or "\0" not in value
            if name == "prometheus_url":
                assert httpx.Request("GET", value).url.raw_host.decode().encode("idna")
            if name == "check_http":
                assert httpx.URL(f"http://127.0.0.1:1{value}").port == 1


@seeded
@given(st.text(st.characters(codec="ascii"), min_size=1), st.integers(1, 200), st.data())
def test_damaged_lines_never_join_to_another_report(text, times, data):
    report = (json.dumps(text) * times)[: carrier.MAX_PARTS * carrier.PART_SIZE]
    lines = carrier.split("3f9a0c11d2e4", 7, report)
    rows = [("DEFAULT", {"report": line}) for line in data.draw(st.lists(st.sampled_from(lines)))]
    rows += [(line.encode().hex(), {}) for line in carrier.split("3f9a0c11d2e4", 6, "x" * len(report))[1:]]
    rows += data.draw(
        st.lists(st.tuples(typed | st.just("DEFAULT"), st.fixed_dictionaries({"report": typed})))
    )
    parts = [part for n in range(1, len(lines) + 1) for part in carrier.numbered(n, rows)[0]]
    assert set(carrier.assemble(parts).values()) <= {report, None}


ODD = [None, True, -1, 10**400, 0.5, math.nan, math.inf, "", "\ud800", [], [[]], {}, {"unknown": 1}]


def stored(kind):
    """JSON in the shape of `kind`, with an odd value here and there."""
    origin, args = typing.get_origin(kind), typing.get_args(kind)
    if dataclasses.is_dataclass(kind):
        hints = typing.get_type_hints(kind)
        fields = {field.name: field for field in dataclasses.fields(kind) if field.name != "unknown"}
        needed = {name for name, field in fields.items() if field.default is field.default_factory}
        right = st.fixed_dictionaries(
            {name: stored(hints[name]) for name in sorted(needed)},
            optional={name: stored(hints[name]) for name in fields if name not in needed},
        )
    elif origin in (types.UnionType, typing.Union):
        right = stored(args[0])
    elif origin is list:
        right = st.lists(stored(args[0]), max_size=2)
    elif origin is dict:
        right = st.dictionaries(st.text(max_size=3), stored(args[1]), max_size=2)
    else:
        right = st.from_type(kind)
    return st.integers(0, 30).flatmap(lambda dice: st.sampled_from(ODD) if dice == 17 else right)


@pytest.mark.parametrize("kind", [ConsumerReport, ProviderReport, Intent, Journal])
def test_what_is_stored_is_refused_or_survives_being_written_back(kind):
    @settings(seeded, max_examples=seeded.max_examples // 3)
    @given(stored(kind))
    def check(document):
        try:
            value = codec.loads(kind, json.dumps(document))
        except ValueError:
            return
        assert codec.loads(kind, codec.dumps(value)) == value

    check()


@pytest.mark.parametrize("number", ["NaN", "Infinity", "1e999", "9" * 400], ids=lambda number: number[:8])
def test_a_number_that_arithmetic_would_choke_on_is_refused(number):
    instance = f'{{"version":"v1","state":"online","weight":{number}}}'
    journal = f'{{"format":1,"group":"G","service":"s","version_key":"v","instances":{{"a":{instance}}}}}'
    assert codec.loads(Journal, journal.replace(number, "0.5")).instances["a"].weight == 0.5
    for kind, text in ((Journal, journal), (ConsumerReport, f'{{"mark":{number}}}')):
        with pytest.raises(ValueError, match=r"out of range|unexpected"):
            codec.loads(kind, text)


@pytest.mark.parametrize("epoch", [1_800_000_000_000, 2**62, -(2**40)])
def test_a_stored_time_beyond_the_calendar_is_shown_as_it_is(epoch):
    assert words.moment(epoch) == str(epoch)
