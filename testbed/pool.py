"""One server per kind for a whole test run, started when first asked for."""

import tempfile
import threading
from collections.abc import Mapping
from multiprocessing.connection import Client, Connection, Listener
from pathlib import Path

from testbed.cache import MissingToolchain
from testbed.nacos import KINDS, Nacos
from testbed.server import Server


class Pool:
    """Owns the servers, and lends them to any process that calls `borrow` with its `address`."""

    def __init__(self, already_running: Mapping[str, Server], auth: bool = False) -> None:
        self._auth = auth
        self._outcomes: dict[str, Server | Exception] = dict(already_running)
        self._locks = {kind: threading.Lock() for kind in KINDS}
        self._owned: list[Nacos] = []
        self._folder = tempfile.TemporaryDirectory(prefix="nacos-pool-")
        self.address = str(Path(self._folder.name) / "socket")
        self._listener = Listener(self.address, backlog=64)
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self) -> None:
        self._listener.close()
        for nacos in self._owned:
            nacos.close()
        self._folder.cleanup()

    def _accept(self) -> None:
        while True:
            try:
                connection = self._listener.accept()
            except OSError:
                return
            threading.Thread(target=self._lend, args=[connection], daemon=True).start()

    def _lend(self, connection: Connection) -> None:
        with connection:
            kind = connection.recv()
            with self._locks[kind]:
                if kind not in self._outcomes:
                    self._outcomes[kind] = self._start(kind)
            connection.send(self._outcomes[kind])

    def _start(self, kind: str) -> Server | Exception:
        """A failure is kept too, so that each later test fails at once."""
        try:
            nacos = Nacos(kind, self._auth)
            self._owned.append(nacos)
            nacos.start()
        except MissingToolchain as missing:
            return missing
        except Exception as error:
            return RuntimeError(f"Nacos {kind} did not start: {error}\nIts last answer: {error.__cause__}")
        return Server(kind, nacos.address, nacos.username, nacos.password)


def borrow(address: str, kind: str) -> Server:
    """The pool's server of this kind. Others use it too, so it cannot be stopped or frozen."""
    if kind not in KINDS:
        raise ValueError(f"no Nacos of kind {kind!r}; there are {', '.join(KINDS)}")
    with Client(address) as connection:
        connection.send(kind)
        outcome: Server | Exception = connection.recv()
    if isinstance(outcome, Exception):
        raise outcome
    return outcome
