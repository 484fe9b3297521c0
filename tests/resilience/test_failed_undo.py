"""Nacos dies during a rollback: exit 8, with what remains and the command that finishes it."""

import pytest

from testbed.nacos import Nacos
from testbed.proxy import before
from tests.resilience.helpers import NEW, OLD, is_switch

pytestmark = pytest.mark.servers


@pytest.fixture
def doomed(shops, proxied, service):
    with Nacos("r-nacos") as nacos:
        yield proxied(shops(nacos, service)).blue_green()


def finish(shop):
    shop.registry.nacos.start()
    shop.add("v1", *OLD).add("v2", *NEW)  # the processes register again, all online
    shop("unlock")
    shop("rollback")
    assert shop.serving() == OLD


def test_in_a_rollback(doomed):
    doomed("promote")
    doomed.proxy.on(is_switch, before(doomed.registry.nacos.stop), times=1)
    failed = doomed("rollback", code=8)
    remains = failed.error.partition("Still to do")[2]
    assert "online 127.0.0.1:1, 127.0.0.1:2; offline 127.0.0.1:3, 127.0.0.1:4" in remains
    assert failed.json["error"]["hint"].endswith("nacosctl rollback")
    finish(doomed)


def test_in_the_undo_after_a_failed_gate(doomed, tmp_path):
    # The gate passes until v2 is online. Nacos dies at the first request after the gate has failed.
    online, failed_gate = tmp_path / "online", tmp_path / "failed"
    doomed.proxy.on(is_switch, before(online.touch))
    doomed.proxy.on(lambda request: failed_gate.exists(), before(doomed.registry.nacos.stop), times=1)
    gate = f"test ! -e {online} || ! touch {failed_gate}"
    failed = doomed("promote", "--steps", "50", "--check-cmd", gate, code=8)
    assert "The rollback failed too" in failed.error and "online 127.0.0.1:" in failed.error
    assert failed.json["error"]["hint"].endswith("nacosctl rollback")
    finish(doomed)
