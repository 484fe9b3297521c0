"""The main job: Spring Cloud Alibaba applications with nothing added, under load."""

import pytest

from testbed import spring
from testbed.load import Load
from testbed.together import together


@pytest.fixture
def failed_calls(nacosctl, service):
    def promote_and_kill(nacos, *arguments, boot="3.5"):
        old = spring.provider(nacos, service, "v1", starter=False, boot=boot)
        new = spring.provider(nacos, service, "v2", starter=False, boot=boot, enabled=False)
        consumer = spring.consumer(nacos, service, starter=False, boot=boot)
        # The first call fills the consumer's cache, so the switch comes at the worst moment.
        with together(old, new, consumer), Load(consumer.url, rate=10) as load:
            load.wait_for(1)
            promote = nacosctl(nacos, service, "promote", *arguments)
            old.process.kill()
            after = load.wait_for(20)
        assert {row["state"] for row in promote.json["consumers"]} == {"assumed"}
        assert any("Java" in (row["stack"] or "") for row in promote.json["consumers"])
        return load.failed, {call.body for call in after if call.ok}

    return promote_and_kill


def test_no_call_fails_when_the_old_version_is_killed_as_promote_returns(failed_calls, nacos3):
    assert failed_calls(nacos3) == (0, {"v2"})


def test_nor_with_ribbon_on_nacos_1_4(failed_calls, servers):
    assert failed_calls(servers("1.4"), boot="2.3") == (0, {"v2"})


def test_the_same_kill_fails_calls_without_the_wait(failed_calls, nacos3):
    failed, _ = failed_calls(nacos3, "--assume-after", "0")
    assert failed > 0
