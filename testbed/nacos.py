"""Starts and stops real Nacos servers on loopback."""

import contextlib
import secrets
import shutil
import tempfile
from pathlib import Path

import httpx

from testbed.api import Api, ApiError
from testbed.distributions import PASSWORD, USERNAME, launch
from testbed.ports import free_port
from testbed.process import Process, wait_until
from testbed.registry import Registry
from testbed.server import Server

KINDS = ("1.4", "2.0", "3.1", "r-nacos")

_PROBE = "testbed-readiness"
_SHIPPED_PASSWORD = "nacos"


class Nacos(Server):
    """A server of its own. Data lasts from one `start` to the next, until `close` or the end of `with`.

    Without `auth` applications need no login, but on 3.1 operators still do: that is its default.
    """

    process: Process

    def __init__(self, kind: str, auth: bool = False, clustered: bool = False) -> None:
        if kind not in KINDS:
            raise ValueError(f"no Nacos of kind {kind!r}; there are {', '.join(KINDS)}")
        super().__init__(kind, f"127.0.0.1:{free_port(-1000, 1000, 1001, 2000)}")
        if auth or (kind == "3.1" and not clustered):
            # The 2.0 build cannot change a password: its console jar is from 1.4.
            self.username, self.password = USERNAME, _SHIPPED_PASSWORD if kind == "2.0" else PASSWORD
        self.auth, self.clustered = auth, clustered
        self.members: list[str] = []  # the addresses of its cluster's nodes, if it is one
        self.settings: dict[str, str] = {}  # over the testbed's own
        self._home = tempfile.TemporaryDirectory(prefix=f"nacos-{kind}-")
        self.home = Path(self._home.name)
        self._has_password = self.password is None or kind in ("2.0", "r-nacos")
        self._failure: Exception | None = None

    def __enter__(self) -> "Nacos":
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def running(self) -> bool:
        return hasattr(self, "process") and self.process.alive

    def start(self) -> "Nacos":
        """Returns when instances and configs can be written."""
        if self.running:
            return self
        is_new = not (self.home / "data").exists()
        # r-nacos's Raft store can lose a race as it starts, and then never takes a write.
        for _ in range(5 if self.kind == "r-nacos" else 0):
            with contextlib.suppress(TimeoutError):
                return self._start_once(timeout=20)
            if is_new:
                shutil.rmtree(self.home / "data", ignore_errors=True)
        return self._start_once(timeout=240)

    def _start_once(self, timeout: float) -> "Nacos":
        self.launch()
        try:
            wait_until(self.ready, f"Nacos {self.kind} to take writes", timeout, process=self.process)
        except BaseException as error:
            self.stop()
            raise error from self._failure
        return self

    def launch(self) -> None:
        how = launch(self.kind, self.home, self.port, self.auth, self.members, self.settings)
        self.process = Process(
            how.command, self.home / "output.log", env=how.env, cwd=self.home, name=f"Nacos {self.kind}"
        )

    def stop(self) -> None:
        if hasattr(self, "process"):
            self.process.kill()

    def restart(self) -> None:
        self.stop()
        self.start()

    def close(self) -> None:
        self.stop()
        self._home.cleanup()

    def ready(self) -> bool:
        try:
            if not self._has_password:
                self._set_password()
            return self._write()
        except (ApiError, httpx.TransportError) as error:
            self._failure = error
            return False

    def _set_password(self) -> None:
        if self.kind == "3.1":
            Api(self.address, v3=True).call("POST", "/v3/auth/user/admin", {"password": self.password})
        else:
            as_shipped = Api(self.address, v3=False, username=USERNAME, password=_SHIPPED_PASSWORD)
            as_shipped.call("PUT", "/v1/auth/users", {"username": USERNAME, "newPassword": self.password})
        self._has_password = True

    def _write(self) -> bool:
        # HTTP answers long before Raft has a leader. The namespace keeps this out of listings.
        registry = Registry(self)
        content = secrets.token_hex()
        registry.put_config(_PROBE, content, group=_PROBE, namespace=_PROBE)
        if registry.config(_PROBE, _PROBE, namespace=_PROBE) != content:
            return False  # a new r-nacos can say "true" and store nothing
        registry.register(_PROBE, "127.0.0.1", 1, namespace=_PROBE)
        registry.update(_PROBE, "127.0.0.1", 1, enabled=False, weight=2, namespace=_PROBE)
        registry.deregister(_PROBE, "127.0.0.1", 1, namespace=_PROBE)
        registry.delete_config(_PROBE, group=_PROBE, namespace=_PROBE)
        return True
