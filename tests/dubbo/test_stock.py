from testbed import dubbo
from testbed.load import Load
from testbed.process import wait_until
from testbed.registry import Registry
from testbed.together import together


def test_a_dubbo_application_and_its_interfaces_switch_together(nacosctl, nacos3, service):
    registry = Registry(nacos3)
    services = [
        service,
        *(f"providers:greeter.Greeter___{name}:1.0.0:{service}" for name in ("Hello", "Goodbye")),
    ]

    def online():
        return [
            sorted(r["metadata"]["deploy"] for r in registry.instances(name).values() if r["enabled"])
            for name in services
        ]

    with together(dubbo.provider(nacos3, service, "v1"), dubbo.provider(nacos3, service, "v2")) as (old, _):
        wait_until(lambda: online() == [["v1", "v2"]] * 3, "both providers to register")
        assert (
            "interface's version"
            in nacosctl(nacos3, services[1], "offline", "--version", "1.0.0", code=2).error
        )
        nacosctl(nacos3, services[1], "offline", "--version", "v2", "--version-key", "deploy", "--no-wait")
        assert online() == [["v1"]] * 3
        assert len(nacosctl(nacos3, service, "guard", "--once").json["services"]) == 3

        with dubbo.consumer(nacos3, service) as consumer, Load(consumer.url, rate=10) as load:
            assert {call.body for call in load.wait_for(10)} == {"v1 v1"}
            # Dubbo has no balancer cache; it applies a push within 5 s.
            promote = nacosctl(nacos3, service, "promote", "--assume-after", "15")
            old.process.kill()
            assert {call.body for call in load.wait_for(20)} == {"v2 v2"}
    assert load.failed == 0
    assert {row["service"] for row in promote.json["changes"]} == set(services)
