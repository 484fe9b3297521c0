from types import SimpleNamespace

import pytest

from testbed import python
from testbed.together import together


@pytest.fixture
def scene(nacosctl, grpc_nacos, service):
    """Two versions that both serve and one consumer, all with the companion."""
    old, new = (python.provider(grpc_nacos, service, version) for version in ("v1", "v2"))
    with together(old, new, python.consumer(grpc_nacos, service)) as (_, _, consumer):
        yield SimpleNamespace(
            old=old,
            new=new,
            consumer=consumer,
            run=lambda *arguments, **how: nacosctl(grpc_nacos, service, *arguments, **how),
            start=lambda *arguments, **how: nacosctl.start(grpc_nacos, service, *arguments, **how),
        )
