from tests.cli.conftest import shop, shop3, shops  # noqa: F401
