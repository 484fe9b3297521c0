from contextlib import ExitStack

import pytest

from testbed.proxy import Proxy
from tests.cli.conftest import shop, shop3, shops  # noqa: F401


@pytest.fixture
def proxied():
    """Puts a new proxy between nacosctl and a shop's server. The shop's own registry stays direct."""
    with ExitStack() as stack:

        def put(shop):
            shop.proxy = stack.enter_context(Proxy(shop.registry.nacos))
            shop.server = shop.proxy.server
            return shop

        yield put


@pytest.fixture
def open_shop(shops, servers, proxied, service):  # noqa: F811
    """A new service behind its own proxy, on the server of a kind."""
    numbers = iter(range(100, 1000))
    return lambda kind: proxied(shops(servers(kind), f"{service}-{next(numbers)}"))
