"""nginx before Nacos: with TLS from a private CA, or as the balancer of a cluster."""

import grp
import os
import pwd
import socket
import tempfile
from collections.abc import Sequence
from pathlib import Path

from testbed.api import require_loopback
from testbed.cache import require
from testbed.ports import free_port
from testbed.process import Process, run, wait_until
from testbed.server import Server
from testbed.tools import conda

_CONFIG = """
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
        self._certify("ca", "keyUsage=critical,keyCertSign")
        self._certify("stranger", "keyUsage=critical,keyCertSign,digitalSignature")
        for name in ("server", "client"):
            self._certify(name, "subjectAltName=IP:127.0.0.1", signed=True)
        config = _CONFIG.format(**vars(self), nacos=self._nacos.address, temp_paths=_temp_paths(self.folder))
        self.process = _start(self.folder, config, self.moved)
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


class Balancer:
    """Before a cluster. `server` hands HTTP requests and gRPC connections to the nodes in turn.

    Each of `sticky` always gives the same node, as a balancer that goes by the client's address does.
    """

    def __init__(self, nodes: Sequence[Server]) -> None:
        self._home = tempfile.TemporaryDirectory(prefix="nacosctl-nginx-")
        self._folder = Path(self._home.name)
        first = nodes[0]
        self.server, *self.sticky = fronts = [
            Server(first.kind, f"127.0.0.1:{free_port(1000)}", first.username, first.password)
            for _ in range(len(nodes) + 1)
        ]
        self._routes = list(zip(fronts, [nodes, *([node] for node in nodes)], strict=True))

    def start(self) -> None:
        def routes(offset: int, passing: str) -> str:
            return "".join(
                f"upstream to{front.port} {{ {''.join(f'server 127.0.0.1:{n.port + offset};' for n in nodes)} }}"
                f"server {{ listen 127.0.0.1:{front.port + offset}; {passing.replace('*', f'to{front.port}')} }}"
                for front, nodes in self._routes
            )

        http = routes(0, "location / { proxy_pass http://*; }")
        config = f"http {{ access_log off; {_temp_paths(self._folder)} {http} }}"
        config += f"stream {{ {routes(1000, 'proxy_pass *;')} }}"
        self._process = _start(self._folder, config, self.sticky[-1].address)

    def restart(self) -> None:
        """Every connection through it breaks."""
        self._process.kill()
        self.start()

    def close(self) -> None:
        if hasattr(self, "_process"):
            self._process.kill()
        self._home.cleanup()


def _temp_paths(folder: Path) -> str:
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    return " ".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)


def _start(folder: Path, config: str, address: str) -> Process:
    # Else, started by root, it looks for a group that not every system has.
    user = f"{pwd.getpwuid(os.getuid()).pw_name} {grp.getgrgid(os.getgid()).gr_name}"
    file, programs = folder / "nginx.conf", conda("nginx")
    file.write_text(
        f"load_module {programs.parent}/lib/nginx/modules/ngx_stream_module.so;"
        f"user {user}; daemon off; master_process off; pid {folder}/pid; error_log stderr; events {{ worker_connections 4096; }}"
        + config
    )
    process = Process([programs / "nginx", "-p", folder, "-c", file, "-e", "stderr"])
    wait_until(lambda: _listens(address), "nginx to listen", process=process)
    return process


def _listens(address: str) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", int(address.rpartition(":")[2]))) == 0
