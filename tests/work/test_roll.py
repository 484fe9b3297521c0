"""`roll` over workers that serve calls and consume a queue, each ended by SIGKILL."""

from testbed import spring
from testbed.hosts import Hosts
from testbed.journal import Journal
from testbed.load import Load
from testbed.process import wait_until
from testbed.together import together
from testbed.worker import Workload


def test_no_call_fails_and_no_message_is_lost_or_repeated(nacos3, rabbitmq, nacosctl, service, tmp_path):
    journal = Journal(tmp_path)
    workload = Workload(nacos3, service, journal, rabbitmq=rabbitmq)
    callers = spring.consumer(nacos3, service), workload.producer()
    with Hosts(2, workload.on_host) as hosts, together(*callers) as (consumer, producer):
        with Load(consumer.url, rate=10) as load, producer.stream("rabbit"):
            load.wait_for(10)
            # Every listener has a message in hand, so a kill that came too soon would repeat it.
            with journal.slow("rabbit"):
                wait_until(lambda: len(journal.entries("slow")) == 4, "two messages in hand on each")
                roll = nacosctl.start(
                    nacos3, service, "roll", "--exec", hosts.command("new"), "--require-confirmed"
                )
                roll.wait_for(f"rabbit {service}-rabbit")
                assert hosts.restarts == []
            roll.wait()
            assert {call.body for call in load.wait_for(10)} == {"new"}
        assert journal.lost_and_repeated("rabbit") == ({}, {})

    assert hosts.restarts == list(hosts.running)
    assert [call.body for call in load.calls if not call.ok] == []
    assert {entry.version for entry in journal.entries("end", "rabbit")} == {"old", "new"}
