"""Debian's RabbitMQ, unpacked into the cache: it needs no root and leaves no system service."""

import os

from testbed import tools
from testbed.brokers.broker import Broker
from testbed.ports import free_port

_PACKAGES = "rabbitmq-server $(apt-cache $apt depends --recurse --important rabbitmq-server | grep ^erlang)"
_MOVE_ERLANG = """sed -i "s|ROOTDIR=/usr/lib/erlang|ROOTDIR='$PWD/usr/lib/erlang'|" usr/lib/erlang/bin/erl"""


class RabbitMQ(Broker):
    @property
    def url(self) -> str:
        return f"amqp://guest:guest@{self.address}/"

    def _start(self) -> None:
        libraries = tools.debian("RabbitMQ", _PACKAGES, _MOVE_ERLANG) / "usr" / "lib"
        plugins = self._folder / "plugins"
        plugins.write_text("[].")
        settings = {"listeners.tcp.1": self.address, "disk_free_limit.absolute": "1MB"}
        env = {
            "PATH": f"{libraries / 'erlang' / 'bin'}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(self._folder),
            "ERL_EPMD_PORT": str(free_port()),
            "RABBITMQ_NODENAME": "testbed@localhost",
            "RABBITMQ_DIST_PORT": str(free_port()),
            "RABBITMQ_CONFIG_FILE": str(self._settings("rabbitmq.conf", settings)),
            "RABBITMQ_ENABLED_PLUGINS_FILE": str(plugins),
            "RABBITMQ_MNESIA_BASE": str(self._folder / "data"),
            "RABBITMQ_LOG_BASE": str(self._folder / "log"),
            # Without the last three, idle schedulers spin.
            "RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS": "-kernel inet_dist_use_interface {127,0,0,1}"
            " -start_epmd false +sbwt none +sbwtdcpu none +sbwtdio none",
        }
        self._run([libraries / "erlang/bin/epmd", "-d", "-address", "127.0.0.1"], "epmd running", env)
        self._run([libraries / "rabbitmq/bin/rabbitmq-server"], "completed with", env)
