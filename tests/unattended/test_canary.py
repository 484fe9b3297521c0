"""Steps by weight, with real applications under load."""

from collections import Counter

from testbed import python
from testbed.load import Load
from testbed.registry import Registry
from testbed.together import together


def test_a_ten_percent_step_gives_ten_percent_and_the_weights_come_back(nacosctl, nacos3, service):
    def weights():
        return sorted(row["weight"] for row in Registry(nacos3).instances(service).values())

    old, new = (
        python.provider(nacos3, service, "v1", weight=3),
        python.provider(nacos3, service, "v2", enabled=False),
    )
    with together(old, new, python.consumer(nacos3, service)) as (_, _, consumer):
        assert (
            "10% of the calls, by weight"
            in nacosctl(nacos3, service, "promote", "--until", "10").json["message"]
        )
        (status,) = nacosctl(nacos3, service, "status").json["services"]
        assert {row["version"]: row["share"] for row in status["versions"]} == {"v1": 90, "v2": 10}
        with Load(consumer.url, rate=400) as load:
            served = Counter(call.body for call in load.wait_for(4000, timeout=300))
            nacosctl(nacos3, service, "promote", "--steps", "10,50", "--max-error-rate", "1%")
            assert {call.body for call in load.wait_for(20)} == {"v2"}
        assert 0.08 <= served["v2"] / 4000 <= 0.12  # over 4 standard deviations of a random pick
        assert (load.failed, weights()) == (0, [1, 3])
