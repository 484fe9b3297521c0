"""Debian's MariaDB on loopback, with one database, `nacos`, and no accounts."""

import getpass
import os
import re
import tempfile
from pathlib import Path

from testbed.ports import free_port
from testbed.process import Process, wait_until
from testbed.tools import debian

# The libraries that a small system may lack. Their names differ between releases.
_PACKAGES = (
    "mariadb-server-core"
    " $(apt-cache $apt depends --important mariadb-server-core | grep -oE 'lib(aio|uring|pmem|numa)[^ >]*')"
)


class MariaDB:
    def __init__(self) -> None:
        self._port = free_port()
        self.address = f"127.0.0.1:{self._port}"
        self._home = tempfile.TemporaryDirectory(prefix="nacosctl-mariadb-")

    def start(self, schema: str = "") -> None:
        """`schema` is for the first start. Data lasts until `close`."""
        root, home = debian("MariaDB", _PACKAGES), Path(self._home.name)
        (home / "data").mkdir(exist_ok=True)
        schema = re.sub(r"/\*.*?\*/;?", "", schema, flags=re.DOTALL)  # the server takes none in this file
        (home / "init.sql").write_text(f"CREATE DATABASE IF NOT EXISTS nacos;\nUSE nacos;\n{schema}\n")
        options = {
            "basedir": root / "usr",
            "datadir": home / "data",
            "init-file": home / "init.sql",
            "socket": home / "socket",
            "bind-address": "127.0.0.1",
            "port": self._port,
            "user": getpass.getuser(),
            "innodb-log-file-size": "8M",
            "innodb-use-native-aio": 0,
            "skip-grant-tables": 1,
        }
        self.process = Process(
            [root / "usr/sbin/mariadbd", "--no-defaults", *(f"--{k}={v}" for k, v in options.items())],
            env={"LD_LIBRARY_PATH": os.pathsep.join(map(str, root.glob("usr/lib/*-linux-gnu")))},
        )
        wait_until(
            lambda: "ready for connections" in self.process.log(), "MariaDB", 120, process=self.process
        )
        if "\nERROR" in self.process.log():
            raise RuntimeError(f"MariaDB refused the schema:\n{self.process.tail()}")

    def close(self) -> None:
        if hasattr(self, "process"):
            self.process.kill()
        self._home.cleanup()
