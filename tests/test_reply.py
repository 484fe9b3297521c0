"""Replies that no Nacos sends: each ends in a message, and none takes much memory."""

import gzip
import json
import threading
import tracemalloc
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from nacosctl.errors import Denied, NacosFailure
from nacosctl.nacos.network import Access
from nacosctl.nacos.transport import Session, Transport

MB = 2**20


@pytest.fixture
def answering():
    """A transport to a server that gives one answer."""
    servers = []

    def start(body, status=200, headers="", access=None):
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                self.rfile.read(int(self.headers.get("Content-Length", 0)))
                self.wfile.write(f"HTTP/1.0 {status} -\r\n{headers}\r\n".encode())
                self.wfile.write(body)

            do_POST = do_GET

        servers.append(server := HTTPServer(("127.0.0.1", 0), Handler))
        server.handle_error = lambda *_: None  # nacosctl hangs up
        threading.Thread(target=server.handle_request, daemon=True).start()
        return Transport(f"http://127.0.0.1:{server.server_port}", Session(access or Access(), timeout=60))

    yield start
    for server in servers:
        server.server_close()


@pytest.mark.parametrize(
    ("status", "start", "unit", "said", "most_mb"),
    [
        (200, b"[", b"{},", "more than 2,000,000 values", 10),
        (200, b"", b"ab ", "answered 200: ab ab", 10),
        (502, b"[", b"ab ", r"answered 502: \[ab ab", 10),
        (200, b"<html>", b"<p>", "an HTML page", 10),
        (200, b"[", b"ab ", r"answered 200: \[ab ab", 150),
        (200, b"[", b"abcd", "more than 64 MB", 100),
    ],
)
def test_a_huge_reply_is_refused_in_little_memory(answering, status, start, unit, said, most_mb):
    transport = answering(start + unit * 20 * MB, status)
    tracemalloc.start()
    try:
        with pytest.raises(NacosFailure, match=said):
            transport.send("GET", "/").json()
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < most_mb * MB


def test_the_limit_is_on_the_unpacked_reply(answering):
    transport = answering(gzip.compress(b"[" + b"{}," * 3 * MB, 1), headers="Content-Encoding: gzip\r\n")
    with pytest.raises(NacosFailure, match="values"):
        transport.send("GET", "/")


def test_the_largest_list_that_is_promised_is_read_whole(answering):
    rows = [dict.fromkeys("abcdefghijkl", "x")] * 100_000
    assert answering(b"\n " + json.dumps(rows).encode()).send("GET", "/").json() == rows


def test_deep_nesting_is_no_crash(answering):
    with pytest.raises(NacosFailure, match="answered 200"):
        answering(b"[" * 200_000).send("GET", "/").json()


def test_a_date_that_is_none_is_ignored(answering):
    transport = answering(b"{}", headers=f"Date: Fri, 01 Jan {'9' * 30} 00:00:00 GMT\r\n")
    assert transport.send("GET", "/").json() == {}


def test_the_status_0_of_nacos_1_4_means_a_wrong_password(answering):
    with pytest.raises(Denied, match="wrong user name or password"):
        answering(b"", status=0, access=Access("ada", "wrong")).call("GET", "/")
