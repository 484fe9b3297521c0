"""A stand-in for the xxl-job admin, of which no build is published: it answers an executor's three calls."""

import itertools
import json
import secrets
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import httpx

from testbed.ports import free_port

_TOKEN_HEADER = "XXL-JOB-ACCESS-TOKEN"


class XxlJobAdmin(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", free_port()), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.token = secrets.token_hex()
        self.registered: set[str] = set()
        self.ever_registered: set[str] = set()
        self.heard_from: set[str] = set()
        self.removed_at: dict[str, float] = {}
        self.results: dict[int, int] = {}
        self._runs = itertools.count(1)

    def __enter__(self) -> "XxlJobAdmin":
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def executor(self) -> tuple[str, dict[str, object]]:
        """The address of a new executor, and the sample worker's properties for it."""
        port = free_port()
        return f"http://127.0.0.1:{port}/", {"xxl.admin": self.url, "xxl.token": self.token, "xxl.port": port}

    def trigger(self, executor: str, handler: str, parameter: str) -> int:
        """Dispatches a run, and returns its key in `results`."""
        run = next(self._runs)
        trigger = {
            "jobId": 1,
            "executorHandler": handler,
            "executorParams": parameter,
            "executorBlockStrategy": "SERIAL_EXECUTION",
            "glueType": "BEAN",
            "logId": run,
            "logDateTime": int(time.time() * 1000),
        }
        headers = {_TOKEN_HEADER: self.token}
        answer = httpx.post(
            f"{executor}run", json=trigger, headers=headers, timeout=60, trust_env=False
        ).json()
        if answer["code"] != 200:
            raise RuntimeError(f"{executor} refused the trigger: {answer}")
        return run

    def hear(self, call: str, body: Any) -> None:
        if call == "/api/callback":
            self.results.update({result["logId"]: result["handleCode"] for result in body})
            return
        executor = body["registryValue"]
        if call == "/api/registry":
            self.ever_registered.add(executor)
            self.registered.add(executor)
        elif call == "/api/registryRemove" and executor in self.registered:
            self.removed_at[executor] = time.time()
            self.registered.remove(executor)
        self.heard_from.add(executor)


class _Handler(BaseHTTPRequestHandler):
    server: XxlJobAdmin

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        accepted = self.headers[_TOKEN_HEADER] == self.server.token
        if accepted:
            self.server.hear(self.path, body)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"code": 200 if accepted else 500}).encode())

    def log_message(self, *_: object) -> None:
        pass
