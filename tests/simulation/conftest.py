import pytest

from tests.simulation.pipeline import simulated


@pytest.fixture(scope="module", autouse=True)
def _simulated():
    with simulated():
        yield
