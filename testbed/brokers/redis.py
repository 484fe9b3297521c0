"""conda-forge's Redis, which keeps nothing on disk."""

from testbed import tools
from testbed.brokers.broker import Broker


class Redis(Broker):
    def _start(self) -> None:
        server = tools.conda("redis-server=7") / "redis-server"
        settings = ["--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self._run([server, *settings], "Ready to accept connections")
