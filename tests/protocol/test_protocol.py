import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nacosctl.protocol import carrier, codec, digest, names
from nacosctl.protocol.intent import Intent
from nacosctl.protocol.reports import ConsumerReport, ProviderReport

VECTORS = json.loads((Path(__file__).parents[2] / "docs/protocol-vectors.json").read_text())
PROCESS = "3f9a0c11d2e4"


def test_vectors():
    for row in VECTORS["keys"]:
        assert names.key(row["group"], row["service"]) == row["key"]
    for row in VECTORS["addresses"]:
        assert names.report_address(row["process"]) == (row["ip"], row["port"])
    for row in VECTORS["digests"]:
        assert digest.digest(map(tuple, row["instances"])) == row["digest"]
    for row in VECTORS["lines"]:
        assert carrier.split(row["process"], row["sequence"], row["text"]) == row["lines"]
    for row in VECTORS["clusters"]:
        assert carrier.read(row["cluster"], {}) == carrier.read("DEFAULT", {"report": row["line"]})
    for row in VECTORS["intents"]:
        intent, build = codec.loads(Intent, row["intent"]), row.get("build", "")
        held = intent.holds(row.get("address", ""), build, row.get("now", 0))
        assert (not held and intent.enabled(row["labels"], build)) is row["enabled"]


def test_a_list_of_1000_instances_fits_one_part():
    listed = digest.digest((f"10.1.{n // 250}.{n % 250}:8080", 1.0) for n in range(1000))
    report = ConsumerReport(app="a" * 100, stack="spring", host="10.0.0.1", mark=2**53, list=listed)
    (line,) = carrier.split(PROCESS, 10**9, codec.dumps(report))
    assert len(carrier.METADATA_KEY + line) <= 1024


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.sets(st.integers(1, 400), min_size=1, max_size=200), st.data())
def test_a_list_that_still_holds_a_removed_instance_never_matches(ports, data):
    removed = data.draw(st.sets(st.sampled_from(sorted(ports)), min_size=1))
    kept = data.draw(st.sets(st.sampled_from(sorted(removed)), min_size=1))

    def listed(chosen):
        return [(f"127.0.0.1:{port}", 1.0) for port in chosen]

    served = digest.ServedLists(address for address, _ in listed(removed))
    served.add(listed(ports - removed))
    served.add(listed(ports - removed | {1001, 1002}))
    assert served.match(digest.digest(listed(ports - removed | {1001})))
    assert not served.match(digest.digest(listed(ports - removed | kept)))


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.text(max_size=300), st.integers(0, 500))
def test_a_report_survives_its_parts(app, callers):
    report = ProviderReport(
        app=app, ip="::1", port=1, cluster="A", state="online", callers=[f"{n:012x}" for n in range(callers)]
    )
    lines = carrier.split(PROCESS, 3, codec.dumps(report))
    parts = [carrier.read("DEFAULT", {"report": line}) for line in lines]
    assert codec.loads(ProviderReport, carrier.assemble(parts)[PROCESS]) == report


def test_parts_of_different_writes_do_not_join():
    old, new = (carrier.split(PROCESS, sequence, "x" * 1000) for sequence in (1, 2))
    first, second = (carrier.read("DEFAULT", {"report": line}) for line in (old[0], new[1]))
    assert carrier.assemble([first, second]) == {PROCESS: None}


@pytest.mark.parametrize("text", ["[]", "{", '{"mark":"7"}', '{"mark":true}', '{"busy":[1]}', "[" * 5000])
def test_a_malformed_report_is_refused(text):
    with pytest.raises(ValueError, match=r"unexpected|Expecting|nested"):
        codec.loads(ConsumerReport, text)
