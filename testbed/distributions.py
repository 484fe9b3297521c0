"""How each kind of Nacos server is obtained and configured."""

import base64
import os
import secrets
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from testbed.cache import CACHE, locked, require
from testbed.maven import JVM_FLAGS, classpath
from testbed.process import run

USERNAME = "nacos"
# Each of these characters has broken some client's URL or form encoding.
PASSWORD = "s3+cr%t&#@!"

_PROJECTS = Path(__file__).parent / "servers"
_OPENED_PACKAGES = ("java.lang", "java.lang.reflect", "java.util", "java.io", "java.nio", "sun.nio.ch")
_RNACOS_VERSION = "0.8.8"
_NEVER = str(30 * 24 * 3600)
# The same after a restart, so that tokens stay valid as they do in production.
_TOKEN_SECRET = base64.b64encode(secrets.token_bytes(48)).decode()
_SERVER_IDENTITY = secrets.token_hex()
_ELECTION_TIMEOUT = "nacos.core.protocol.raft.data.election_timeout_ms"


@dataclass(frozen=True)
class Launch:
    command: list[str]
    env: dict[str, str] = field(default_factory=dict)


def launch(
    kind: str, home: Path, port: int, auth: bool, members: Sequence[str], more: Mapping[str, str]
) -> Launch:
    """What runs this kind with its data in `home`. The first call downloads and builds it.

    With `members`, the addresses of a Java cluster's nodes, it is one of them. `more` are settings of a Java server.
    """
    return _rnacos(home, port, auth) if kind == "r-nacos" else _java(kind, home, port, auth, members, more)


def _java(
    kind: str, home: Path, port: int, auth: bool, members: Sequence[str], more: Mapping[str, str]
) -> Launch:
    java = require("java", f"Nacos {kind}")
    settings = _java_settings(home, auth) | (_v3_settings(port) if kind == "3.1" else _v1_settings(port))
    (home / "conf").mkdir(exist_ok=True)
    if members:
        (home / "conf" / "cluster.conf").write_text("\n".join(members))
        # Elections as shipped. No login, which would cost each request several Raft reads.
        settings |= {
            _ELECTION_TIMEOUT: "5000",
            "embeddedStorage": "true",
            "nacos.core.auth.admin.enabled": "false",
        }
        # 3.x would migrate configs at start-up, before Raft has a leader.
        settings["nacos.config.namespace.compatible.mode"] = "false"
    settings |= more
    (home / "conf" / "application.properties").write_text("".join(f"{k}={v}\n" for k, v in settings.items()))
    command = [
        java,
        *JVM_FLAGS,
        "-Xmx1g",
        *(f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in _OPENED_PACKAGES),
        f"-Dnacos.standalone={str(not members).lower()}",
        f"-Dnacos.home={home}",
        f"-Dnacos.logs.path={home / 'logs'}",
        f"-Duser.home={home}",
        f"-Djava.io.tmpdir={home}",
        f"-Dspring.config.additional-location=file:{home / 'conf'}/",
        # Some settings are read before Spring has loaded the file.
        *(f"-D{key}={value}" for key, value in settings.items()),
        "testbed.Launcher" if kind == "3.1" else "com.alibaba.nacos.Nacos",
    ]
    return Launch(command, {"CLASSPATH": classpath(_PROJECTS / kind)})


def mysql_schema(kind: str) -> str:
    """The statements that create the tables of a 1.x or 2.x server."""
    (jar,) = (path for path in classpath(_PROJECTS / kind).split(os.pathsep) if "-nacos-config-" in path)
    with zipfile.ZipFile(jar) as files:
        return files.read("META-INF/nacos-db.sql").decode()


def _java_settings(home: Path, auth: bool) -> dict[str, str]:
    return {
        "server.address": "127.0.0.1",
        "nacos.inetutils.ip-address": "127.0.0.1",
        "server.tomcat.basedir": str(home / "tomcat"),
        "server.tomcat.accesslog.enabled": "false",
        "management.metrics.export.elastic.enabled": "false",
        "management.metrics.export.influx.enabled": "false",
        "nacos.security.ignore.urls": "/,/error,/v1/auth/**,/v1/console/health/**,/v1/console/server/**",
        "nacos.core.auth.system.type": "nacos",
        "nacos.core.auth.enabled": str(auth).lower(),
        # With the cache, a new user or password is unknown for 15 s.
        "nacos.core.auth.caching.enabled": "false",
        "nacos.core.auth.enable.userAgentAuthWhite": "false",
        "nacos.core.auth.server.identity.key": "testbed",
        "nacos.core.auth.server.identity.value": _SERVER_IDENTITY,
        # A lone node has nobody to wait for.
        _ELECTION_TIMEOUT: "1000",
        "nacos.naming.data.warmup": "false",
        # Else an address that sends no heartbeat goes after 3 minutes, whatever its metadata says.
        "nacos.naming.client.expired.time": str(24 * 3600 * 1000),
        # Derby must create its database within this time, which is 3 s as shipped.
        "db.pool.config.connectionTimeout": "120000",
    }


def _v1_settings(port: int) -> dict[str, str]:
    return {
        "server.port": str(port),
        "server.servlet.contextPath": "/nacos",
        "nacos.core.auth.default.token.secret.key": _TOKEN_SECRET,
    }


def _v3_settings(port: int) -> dict[str, str]:
    return {
        "nacos.server.main.port": str(port),
        "nacos.remote.grpc.listen.ip": "127.0.0.1",
        "nacos.server.contextPath": "/nacos",
        "nacos.core.auth.admin.enabled": "true",
        "nacos.core.auth.plugin.nacos.token.secret.key": _TOKEN_SECRET,
    }


def _rnacos(home: Path, port: int, auth: bool) -> Launch:
    env = {
        "RUST_LOG": "warn",
        "RNACOS_SDK_HOST": "127.0.0.1",
        "RNACOS_CONSOLE_HOST": "127.0.0.1",
        "RNACOS_HTTP_PORT": str(port),
        "RNACOS_DATA_DIR": str(home / "data"),
        "RNACOS_ENABLE_OPEN_API_AUTH": str(auth).lower(),
        "RNACOS_INIT_ADMIN_USERNAME": USERNAME,
        "RNACOS_INIT_ADMIN_PASSWORD": PASSWORD,
        "RNACOS_API_LOGIN_ONE_MINUTE_LIMIT": "100000",
        "RNACOS_CONSOLE_LOGIN_ONE_HOUR_LIMIT": "100000",
        "RNACOS_CONSOLE_ENABLE_CAPTCHA": "false",  # accounts are made through the console
        # Instances registered over HTTP keep their health with no heartbeat and no open port.
        "RNACOS_NAMING_HEALTH_TIMEOUT_SECOND": _NEVER,
        "RNACOS_NAMING_INSTANCE_TIMEOUT_SECOND": _NEVER,
        "RNACOS_NAMING_PERPETUAL_INSTANCE_PROBE_INTERVAL_SECOND": _NEVER,
    }
    return Launch([str(_rnacos_binary())], env)


def _rnacos_binary() -> Path:
    root = CACHE / f"rnacos-{_RNACOS_VERSION}"
    binary = root / "bin" / "rnacos"
    with locked(CACHE / "locks" / root.name):
        if not binary.exists():
            cargo = require("cargo", "r-nacos")
            run(
                [cargo, "install", "rnacos", "--version", _RNACOS_VERSION, "--locked", "--root", root],
                cwd=CACHE,
                log=CACHE / "rnacos-build.log",
            )
    return binary
