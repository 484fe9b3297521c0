"""Debian's RabbitMQ, unpacked into the cache: it needs no root and leaves no system service."""

import os
import platform
from pathlib import Path

from testbed.brokers.broker import Broker
from testbed.cache import cached, require
from testbed.ports import free_port
from testbed.process import run

_UNPACK = """
mkdir -p apt/lists/partial apt/archives/partial
apt="-o Dir::State::lists=$PWD/apt/lists -o Dir::Cache=$PWD/apt -o Acquire::Retries=3"
apt-get $apt update
erlang=$(apt-cache $apt depends --recurse --important rabbitmq-server | grep ^erlang)
apt-get $apt download rabbitmq-server $erlang
for package in *.deb; do dpkg-deb --extract "$package" .; done
sed -i "s|ROOTDIR=/usr/lib/erlang|ROOTDIR='$PWD/usr/lib/erlang'|" usr/lib/erlang/bin/erl
rm -r apt *.deb
"""


class RabbitMQ(Broker):
    @property
    def url(self) -> str:
        return f"amqp://guest:guest@{self.address}/"

    def _start(self) -> None:
        libraries = _unpacked() / "usr" / "lib"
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


def _unpacked() -> Path:
    require("apt-get", "RabbitMQ")
    return cached("rabbitmq", [_UNPACK, platform.machine(), Path("/etc/os-release")], _unpack)


def _unpack(folder: Path) -> None:
    run(["sh", "-ec", _UNPACK], cwd=folder, log=folder / "build.log")
