"""A preview through a real gateway and two further hops. The tests share one chain, and the last releases it."""

import shlex
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from nacosctl.protocol import names
from testbed import python
from testbed.chain import CLIENTS, Chain
from testbed.load import Load
from testbed.registry import Registry

TAG, ANSWERED = "Nacosctl-Preview", "Nacosctl-Answered"
WRONG = "0123456789abcdef" * 2
SMOKE_TEST = """
import os, sys, httpx
name, value = os.environ["NACOSCTL_PREVIEW_HEADER"].split(": ")
print("sending", value)
sys.exit(httpx.get(sys.argv[1], headers={name: value}, trust_env=False, timeout=60).text != sys.argv[2])
"""


class Echo(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(str(self.headers).encode())

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def chain(nacos3):
    with ThreadingHTTPServer(("127.0.0.1", 0), Echo) as outside:
        threading.Thread(target=outside.serve_forever, daemon=True).start()
        with Chain(nacos3, f"http://127.0.0.1:{outside.server_port}").running() as chain:
            yield chain
        outside.shutdown()


def preview(nacosctl, chain, *services):
    header = nacosctl(chain.nacos, "", "preview", *services, "--version", "v2").json["header"]
    return {header["name"]: header["value"]}


def test_tagged_calls_reach_the_previewed_versions_and_no_others_do(chain, nacosctl):
    tag = preview(nacosctl, chain, *chain.services)
    secret = tag[TAG]

    # Nobody has called yet, so each hop learns of the preview only with this call.
    first = chain.call(tag)
    assert first.headers[ANSWERED] == f"gateway, {chain.orders}=v2;preview, {chain.stock}=v2;preview"
    assert first.headers["Cache-Control"] == "no-store"
    cookie = {"Cookie": f"a=1; {TAG}={secret}; b=2"}
    assert chain.versions(36, tag, cookie) == {"v2 v2": 36}
    assert {chain.call(tag, client).headers[ANSWERED] for client in CLIENTS} == {first.headers[ANSWERED]}

    wrong = [
        {TAG: WRONG},
        {TAG: f"{WRONG};proven"},
        {TAG: "v2"},
        {TAG: secret[:-1]},
        {"Cookie": f"x{TAG}={secret}"},
    ]
    assert chain.versions(72, {}, *wrong) == {"v1 v1": 72}
    assert not any(ANSWERED in chain.call(headers).headers for headers in ({}, *wrong))

    for path in ("outside", "orders/headers"):
        seen = chain.http.get(f"{chain.url}/{path}", headers=tag | cookie).text
        assert "a=1; b=2" in seen
        assert secret not in seen
    assert secret not in str(Registry(chain.nacos).configs(names.GROUP))
    assert not any(secret in app.process.log() for app in (chain.gateway, chain.new_orders, chain.new_stock))

    nacosctl(chain.nacos, "", "preview", *chain.services, "--end")
    assert chain.versions(6, tag) == {"v1 v1": 6}


def test_a_service_without_a_preview_answers_with_its_live_version_and_passes_the_tag_on(chain, nacosctl):
    tag = preview(nacosctl, chain, "-s", chain.stock)
    assert chain.versions(24, tag, {}) == {"v1 v2": 12, "v1 v1": 12}
    assert chain.call(tag).headers[ANSWERED] == f"gateway, {chain.orders}=v1, {chain.stock}=v2;preview"
    gateway_mvc = f"{chain.url}/orders/route"
    assert [chain.http.get(gateway_mvc, headers=headers).text for headers in (tag, {})] == ["v2", "v1"]

    tag = preview(nacosctl, chain, "-s", chain.orders)
    assert chain.call(tag).headers[ANSWERED] == f"gateway, {chain.orders}=v2;preview, {chain.stock}=v1"
    nacosctl(chain.nacos, "", "preview", *chain.services, "--end")


def test_a_build_goes_live_only_if_its_smoke_test_passes_on_it(chain, nacosctl):
    def promote(command, code):
        options = ("--version", "v2", "--require-confirmed", "--check-preview", command)
        return nacosctl(chain.nacos, "", "promote", *chain.services, *options, code=code)

    def expecting(answer):
        return shlex.join([sys.executable, "-c", SMOKE_TEST, f"{chain.url}/orders/call", answer])

    with Load(f"{chain.url}/orders/call", rate=10) as users:
        failed = promote(expecting("something else"), 7)
        assert "--check-preview failed: it exited 1" in failed.stderr
        assert "sending ***" in failed.stderr
        assert "no tagged call reached v2" in promote("true", 7).stderr
        users.wait_for(5)
        assert {call.body for call in users.calls} == {"v1"}
        for service, app in ((chain.orders, chain.new_orders), (chain.stock, chain.new_stock)):
            (report,) = [
                r for r in python.provider_reports(chain.nacos, service).values() if r.port == app.port
            ]
            assert (report.never_online, report.callers) == (True, [])

        assert "1 call reached v2" in promote(expecting("v2"), 0).stderr
        assert {call.body for call in users.wait_for(5)} == {"v2"}
    assert not users.failed
