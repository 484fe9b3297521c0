"""What a previewed instance does with a tagged call."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from nacosctl.protocol import names
from nacosctl.protocol.preview import hash_of
from testbed import python
from testbed.process import wait_until
from testbed.registry import DEFAULT_GROUP, Registry
from testbed.stacks import Python, Spring
from testbed.together import together
from tests.spring.apps import UNTIL_RELEASED, chores, get, new_service, until_reported

TAG, ANSWERED = "Nacosctl-Preview", "Nacosctl-Answered"


@pytest.mark.parametrize(
    ("stack", "kind"),
    [
        (Spring("2.7"), "r-nacos"),
        (Spring("4.0", reactive=True), "2.0"),
        (Python(), "2.0"),
        (Python("flask"), "r-nacos"),
    ],
    ids=str,
)
def test_a_previewed_instance_answers_tagged_calls_and_stays_offline(stack, kind, servers, service, nacosctl):
    nacos, stock = servers(kind), new_service("stock")
    app = stack.provider(nacos, service, "v2", enabled=False, faults=["Broken"])
    services = ("-s", service, "-s", stock)

    def call(url, headers, **query):
        return httpx.get(url, params=query, headers=headers, trust_env=False, verify=False, timeout=120)

    def preview():
        return nacosctl(nacos, "", "preview", *services, "--version", "v2").json["header"]["value"]

    # Neither service has a live instance, as before a first release.
    with together(app, python.provider(nacos, stock, "v2", enabled=False)):
        until_reported(app, state="drained")
        replaced, secret = preview(), preview()
        tag = {TAG: secret}
        assert len(offers(nacos, service)) == 1

        for headers in (tag, {"Cookie": f"a=1; {TAG}={secret}"}):
            onward = call(f"http://{app.address}/call", headers, service=stock, client="WebClient")
            assert (onward.text, onward.headers[ANSWERED]) == (
                "v2",
                f"{service}=v2;preview, {stock}=v2;preview",
            )
            assert onward.headers["Cache-Control"] == "no-store"

        with ThreadPoolExecutor() as pool:
            slow = pool.submit(call, app.url, tag, ms=UNTIL_RELEASED)
            until_reported(app, state="draining", busy=["requests"])
            wait_until(lambda: app.stats()["waiting"], "the call to wait")
            app.release()
            assert slow.result().text == "v2"
        assert list(until_reported(app, state="drained", callers=None)["tagged_calls"].values()) == [3]
        assert chores(app)["calls"] == []

        with python.consumer(nacos, service) as latecomer:
            assert call(latecomer.url, tag).headers[ANSWERED] == f"fastapi-consumer, {service}=v2;preview"
            assert get(latecomer.url) == call(latecomer.url, {TAG: replaced}).status_code == 502
            nacosctl(nacos, "", "preview", *services, "--end")
            assert call(latecomer.url, tag).status_code == 502

        assert ANSWERED not in call(app.url, {TAG: f"{secret};proven"}).headers
        until_reported(app, callers=["127.0.0.1"], preview=None)

        def canary_with_a_preview(seconds):
            entry = {"version": "v2", "hash": hash_of(secret), "until": int(time.time()) + seconds}
            intent = {"format": 1, "version_key": "version", "versions": {"v2": "canary"}, "preview": entry}
            Registry(nacos).put_config(names.intent(DEFAULT_GROUP, service), json.dumps(intent), names.GROUP)

        canary_with_a_preview(600)
        until_reported(app, preview=hash_of(secret)[:12])
        assert call(f"http://{app.address}/fail", tag).status_code == 500
        assert call(app.url, {TAG: replaced}).text == "v2"
        assert not until_reported(app, calls=1).get("errors")

        canary_with_a_preview(2)
        until_reported(app, preview=None)
        assert ANSWERED not in call(app.url, tag).headers
        wait_until(lambda: not offers(nacos, service), "the offer to be withdrawn")


def offers(nacos, service):
    signals = Registry(nacos).instances(names.signals(DEFAULT_GROUP, service), names.GROUP).values()
    return [signal for signal in signals if "preview" in signal["metadata"]]
