"""Real servers for the tests, and an environment free of the developer's own settings.

NACOSCTL_TEST_KINDS=3.1,r-nacos   only these servers
NACOSCTL_TEST_SERVER=host:port    this running Nacos in place of the four (NACOS_USERNAME, NACOS_PASSWORD)
NACOSCTL_TEST_SHARED=file.json    the servers that `python -m testbed file.json` keeps running
NACOSCTL_TEST_LOGIN=least         login on everywhere, and nacosctl under a least-privileged account
"""

import os
import re
import uuid
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from typing import Any

import httpx
import pytest

from testbed import shared
from testbed.accounts import LeastPrivileged
from testbed.cache import CACHE, MissingToolchain
from testbed.cli import Nacosctl
from testbed.nacos import KINDS
from testbed.pool import Pool, borrow
from testbed.registry import Registry
from testbed.server import Server

IN_CI = os.environ.get("CI") == "true"
LEAST_PRIVILEGED = os.environ.get("NACOSCTL_TEST_LOGIN") == "least"
HIDDEN_VARIABLES = re.compile(
    r"(NACOS_|NACOSCTL_(?!CACHE$)|CI_|GITLAB_|GITHUB_|JENKINS_|BUILD_|JOB_).*|CI|GIT_COMMIT|GIT_BRANCH"
    r"|FORCE_COLOR|NO_COLOR|(?i:(http|https|all|no|grpc)_proxy)"
)
# The pool's address and the kinds to test. The main process decides them and tells its xdist workers.
RUN = pytest.StashKey[dict[str, Any]]()


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "servers: needs a real server, so is left out of the quick tier")
    if hasattr(config, "workerinput"):
        config.stash[RUN] = config.workerinput["testbed"]
        return
    if address := os.environ.get("NACOSCTL_TEST_SERVER"):
        server = _given_server(address)
        running, kinds = {server.kind: server}, [server.kind]
    else:
        file = os.environ.get("NACOSCTL_TEST_SHARED")
        running, kinds = shared.read(Path(file)) if file else {}, _chosen_kinds()
    pool = Pool(running, auth=LEAST_PRIVILEGED)
    config.add_cleanup(pool.close)
    config.stash[RUN] = {"pool": pool.address, "kinds": kinds}


def _given_server(address: str) -> Server:
    try:
        return Server.at(address, os.environ.get("NACOS_USERNAME"), os.environ.get("NACOS_PASSWORD"))
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise pytest.UsageError(f"NACOSCTL_TEST_SERVER={address} does not answer: {error}") from error


def _chosen_kinds() -> list[str]:
    kinds = os.environ.get("NACOSCTL_TEST_KINDS", "").replace(",", " ").split() or list(KINDS)
    if not set(kinds) <= set(KINDS):
        raise pytest.UsageError(f"NACOSCTL_TEST_KINDS takes {', '.join(KINDS)}, not {', '.join(kinds)}")
    return kinds


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    node.workerinput["testbed"] = node.config.stash[RUN]


def pytest_itemcollected(item: pytest.Item) -> None:
    if "servers" in getattr(item, "fixturenames", ()):
        item.add_marker("servers")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup() -> Generator[None, None, None]:
    yield from _skip_without_toolchain()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call() -> Generator[None, None, None]:
    yield from _skip_without_toolchain()


def _skip_without_toolchain() -> Generator[None, None, None]:
    try:
        yield
    except MissingToolchain as missing:
        if IN_CI:
            raise
        pytest.skip(str(missing))


@pytest.fixture(scope="session", autouse=True)
def _clean_environment(tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    with pytest.MonkeyPatch.context() as patch:
        for name in filter(HIDDEN_VARIABLES.fullmatch, list(os.environ)):
            patch.delenv(name)
        patch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))
        # Without byte code, each run of nacosctl compiles itself.
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        patch.setenv("PYTHONPYCACHEPREFIX", str(CACHE / "pycache"))
        yield


@pytest.fixture(scope="session")
def servers(pytestconfig: pytest.Config) -> Callable[[str], Server]:
    """The run's shared server of a kind. A test that stops or freezes one starts its own `Nacos`."""
    run = pytestconfig.stash[RUN]

    def server(kind: str) -> Server:
        if kind in KINDS and kind not in run["kinds"]:
            pytest.skip(f"this run leaves out Nacos {kind}")
        return borrow(run["pool"], kind)

    return server


@pytest.fixture(params=KINDS)
def nacos(request: pytest.FixtureRequest, servers: Callable[[str], Server]) -> Server:
    return servers(request.param)


@pytest.fixture(params=["2.0", "3.1", "r-nacos"])
def grpc_nacos(request: pytest.FixtureRequest, servers: Callable[[str], Server]) -> Server:
    return servers(request.param)


@pytest.fixture(scope="session")
def nacos3(servers: Callable[[str], Server]) -> Server:
    return servers("3.1")


@pytest.fixture
def registry(nacos: Server) -> Iterator[Registry]:
    registry = Registry(nacos)
    yield registry
    registry.close()


@pytest.fixture
def service() -> str:
    """A name that is no part of any other, since several Nacos routes match substrings."""
    return f"orders-{uuid.uuid4().hex[:10]}"


@pytest.fixture
def nacosctl() -> Iterator[Nacosctl]:
    with LeastPrivileged() if LEAST_PRIVILEGED else Nacosctl() as command:
        yield command
