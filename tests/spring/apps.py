"""What the Spring tests share: running applications, calling them and reading their reports."""

import json
import socket
import uuid
from collections import Counter
from contextlib import contextmanager

import httpx

from nacosctl.protocol import carrier, names
from testbed.process import wait_until
from testbed.registry import DEFAULT_GROUP, Registry

CLIENTS = ("RestTemplate", "RestClient", "WebClient", "Feign")
UNTIL_RELEASED = 600_000
WEB_SOCKET = (
    "Connection: Upgrade",
    "Upgrade: websocket",
    "Sec-WebSocket-Version: 13",
    "Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==",
)

_http = httpx.Client(timeout=180, trust_env=False, limits=httpx.Limits(max_keepalive_connections=0))


def new_service(prefix="orders"):
    return f"{prefix}-{uuid.uuid4().hex[:10]}"


def get(url, **query):
    """The body, or the status of a failure."""
    response = _http.get(url, params=query)
    return response.text if response.is_success else response.status_code


def shares(url, calls, **query):
    return Counter(get(url, **query) for _ in range(calls))


def until_answered_by(versions, url, **query):
    wait_until(lambda: set(shares(url, 12, **query)) == set(versions), f"answers from just {versions}")


def reports(nacos, service, side, group=DEFAULT_GROUP, namespace=""):
    registry = Registry(nacos)

    def parts(number):
        name = names.part(side(group, service), number)
        rows = registry.instances(name, names.GROUP, namespace).values()
        return carrier.numbered(number, ((row["clusterName"], row["metadata"]) for row in rows))[0]

    firsts = parts(1)
    later = [part for number in carrier.later_numbers(firsts) for part in parts(number)]
    return [json.loads(text) for text in carrier.assemble([*firsts, *later]).values() if text]


def until_reported(app, group=DEFAULT_GROUP, namespace="", **fields):
    """The provider's report, once it has these fields. None stands for one that is left out."""
    seen = {}

    def matches():
        for report in reports(app.nacos, app.name, names.providers, group, namespace):
            if report["port"] == app.port:
                seen["last"] = report
                return all(report.get(name) == value for name, value in fields.items())
        return False

    try:
        wait_until(matches, f"a report with {fields}", process=app.process)
    except TimeoutError as error:
        raise AssertionError(f"the last report was {seen.get('last')}") from error
    return seen["last"]


@contextmanager
def standing_stream(app, path, *headers):
    """A request that has begun to be answered, and that stays open until the block ends."""
    with socket.create_connection(("127.0.0.1", app.port), timeout=60) as connection:
        lines = [f"GET {path} HTTP/1.1", f"Host: {app.address}", *headers, "", ""]
        connection.sendall("\r\n".join(lines).encode())
        assert connection.recv(12) in (b"HTTP/1.1 200", b"HTTP/1.1 101")
        yield


def switch(app, **state):
    """As an operator would in the console."""
    Registry(app.nacos).update(app.name, "127.0.0.1", app.port, **state)


def write_intent(nacos, service, group=DEFAULT_GROUP, namespace="", builds=None, **versions):
    intent = json.dumps({"format": 1, "version_key": "version", "versions": versions, "builds": builds or {}})
    Registry(nacos).put_config(names.intent(group, service), intent, names.GROUP, namespace)


def states(rows):
    return [row["state"] for row in rows]


def chores(app):
    """Of a provider that has the extra "Chores"."""
    return app.manage("GET", "chores").json()


def until_chores(app, *calls):
    """Until its work has had these calls, failed ones aside."""

    def succeeded():
        return tuple(call for call in chores(app)["calls"] if not call.startswith("failed"))

    wait_until(lambda: len(succeeded()) >= len(calls), f"the calls {calls}", process=app.process)
    assert succeeded() == calls
