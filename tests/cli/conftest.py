import pytest

from tests.cli.shop import Shop


@pytest.fixture
def shops(nacosctl):
    opened = []

    def open_shop(server, service, **where):
        opened.append(Shop(server, service, nacosctl, **where))
        return opened[-1]

    yield open_shop
    for shop in opened:
        shop.registry.close()


@pytest.fixture
def shop(shops, nacos, service):
    """On each of the four servers."""
    return shops(nacos, service)


@pytest.fixture
def shop3(shops, nacos3, service):
    """On one server, for behaviour that does not depend on which."""
    return shops(nacos3, service)
