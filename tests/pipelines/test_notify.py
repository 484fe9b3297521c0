"""Notifications, to a receiver on loopback."""

import json
import queue
import signal
import socket
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from nacosctl.output import notify
from testbed.ports import free_port

TOKEN = "s3cr3t-t0ken"


@pytest.fixture
def receiver():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            web.received.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(500 if "broken" in self.path else 200)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as web:
        web.received, web.url = queue.Queue(), f"json://127.0.0.1:{web.server_port}/{TOKEN}"
        threading.Thread(target=web.serve_forever, args=[0.05], daemon=True).start()
        yield web
        web.shutdown()


@pytest.fixture
def deaf():
    """It takes connections and never answers."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(120)
        yield listener, f"json://127.0.0.1:{listener.getsockname()[1]}/{TOKEN}?rto=3000"


def test_promote_rollback_and_failure_are_told_and_nothing_else(shop3, receiver):
    shop = shop3.blue_green()
    shop.env["NACOSCTL_NOTIFY"] = receiver.url
    shop("promote", "--dry-run")
    shop("promote", "--reason", "发布 42")
    shop("rollback", "--version", "v9")
    shop("rollback")
    shop("rollback")
    failed = shop("promote", "--version", "v2", "--check-cmd", 'echo "$NACOSCTL_NOTIFY"; false', code=7)

    told = list(receiver.received.queue)
    assert [(message["title"].removeprefix(f"{shop.service}: "), message["type"]) for message in told] == [
        ("promote done", "success"),
        ("rollback done", "success"),
        ("promote failed (rolled back)", "failure"),
    ]
    assert "v2 serves all calls" in told[0]["message"] and "Reason: 发布 42" in told[0]["message"]
    assert TOKEN not in failed.stdout + failed.stderr + str(told) + shop.config("journal")


def test_broken_receivers_fail_no_release_and_hold_up_no_other(shop3, receiver, deaf):
    urls = [deaf[1], f"json://127.0.0.1:{free_port()}/{TOKEN}", f"nosuch://{TOKEN}", f"{receiver.url}/broken"]
    run = shop3.blue_green()("promote", "--verbose", env={"NACOSCTL_NOTIFY": ",".join(urls)})
    assert run.json["ok"] and receiver.received.qsize() == 1
    for fault in ("did not answer in 5s", "did not accept it", "not one that Apprise knows"):
        assert fault in run.stderr
    assert TOKEN not in run.stdout + run.stderr


def test_a_signal_during_a_notification_keeps_the_exit_code(shop3, deaf):
    listener, url = deaf
    run = shop3.blue_green().start("promote", env={"NACOSCTL_NOTIFY": url})
    with listener.accept()[0]:
        run.process.send_signal(signal.SIGTERM)
        assert run.wait(0).json["ok"]


def test_an_unreachable_nacos_is_told(nacosctl, receiver):
    env = {"NACOSCTL_NOTIFY": receiver.url, "NACOS_SERVER_ADDR": f"127.0.0.1:{free_port()}"}
    nacosctl(None, "orders", "rollback", env=env, code=3)
    assert receiver.received.get_nowait()["title"] == "orders: rollback failed (unreachable)"


def test_without_the_extra_it_says_so(monkeypatch, receiver):
    monkeypatch.setitem(sys.modules, "apprise", None)
    assert "'notify' extra" in notify.send(receiver.url, "title", "body", ok=True)
