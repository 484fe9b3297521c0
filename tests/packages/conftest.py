from tests.cli.conftest import shop3, shops  # noqa: F401
