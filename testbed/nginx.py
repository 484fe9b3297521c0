"""nginx before a Nacos, with TLS from a private CA."""

import grp
import os
import pwd
import socket
import tempfile
from pathlib import Path

from testbed.api import require_loopback
from testbed.cache import require
from testbed.ports import free_port
from testbed.process import Process, run, wait_until
from testbed.server import Server
from testbed.tools import conda

_CONFIG = """
user {user}; daemon off; master_process off; pid {folder}/pid; error_log stderr;
events {{}}
http {{
    access_log {folder}/access.log;
    {temp_paths}
    ssl_certificate {folder}/server.pem; ssl_certificate_key {folder}/server.key;
    ssl_client_certificate {folder}/ca.pem;
    server {{ listen {tls} ssl; location /nacos/ {{ proxy_pass http://{nacos}; }} }}
    server {{ listen {mutual} ssl; ssl_verify_client on; location /nacos/ {{ proxy_pass http://{nacos}; }} }}
    server {{ listen {rooted}; location / {{ proxy_pass http://{nacos}/nacos/; }} }}
    server {{ listen {moved}; location /infra/registry/ {{ proxy_pass http://{nacos}/nacos/; }} }}
}}
"""


class Nginx:
    """Four addresses: `tls`; `mutual`, which wants a client certificate; and, without TLS, `rooted`, with no
    context path, and `moved`, with /infra/registry. `folder` has ca, client and stranger, as .pem and .key."""

    def __init__(self, nacos: Server) -> None:
        require_loopback(nacos.address.rpartition(":")[0])
        self._nacos = nacos
        self._home = tempfile.TemporaryDirectory(prefix="nacosctl-nginx-")
        self.folder = Path(self._home.name)
        self.tls, self.mutual, self.rooted, self.moved = (f"127.0.0.1:{free_port(1000)}" for _ in range(4))

    def __enter__(self) -> "Nginx":
        program = conda("nginx") / "nginx"
        self._certify("ca", "keyUsage=critical,keyCertSign")
        self._certify("stranger", "keyUsage=critical,keyCertSign,digitalSignature")
        for name in ("server", "client"):
            self._certify(name, "subjectAltName=IP:127.0.0.1", signed=True)
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        temp_paths = " ".join(f"{kind}_temp_path {self.folder}/{kind};" for kind in kinds)
        # Else, started by root, it looks for a group that not every system has.
        user = f"{pwd.getpwuid(os.getuid()).pw_name} {grp.getgrgid(os.getgid()).gr_name}"
        config = self.folder / "nginx.conf"
        config.write_text(
            _CONFIG.format(**vars(self), nacos=self._nacos.address, temp_paths=temp_paths, user=user)
        )
        self.process = Process([program, "-p", self.folder, "-c", config, "-e", "stderr"])
        wait_until(self._listens, "nginx to listen", process=self.process)
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self._home.cleanup()

    def access_log(self) -> str:
        return (self.folder / "access.log").read_text()

    def _certify(self, name: str, extension: str, signed: bool = False) -> None:
        request = (
            f"req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN={name}"
            f" -keyout {name}.key -out {name}.pem -addext {extension}"
        )
        signing = " -CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE" * signed
        command = [require("openssl", "TLS certificates"), *(request + signing).split()]
        run(command, log=self.folder / "openssl.log", cwd=self.folder)

    def _listens(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", int(self.moved.rpartition(":")[2]))) == 0
