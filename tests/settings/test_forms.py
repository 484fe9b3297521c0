"""Values as people type them."""

import pytest

from nacosctl.cli.settings import resolve
from nacosctl.errors import BadUsage


@pytest.mark.parametrize(
    ("typed", "urls"),
    [
        ("10.0.0.5:8848", "http://10.0.0.5:8848"),
        ("10.0.0.5:8848, 10.0.0.6:8848,", "http://10.0.0.5:8848 http://10.0.0.6:8848"),
        ("10.0.0.5\N{FULLWIDTH COMMA}10.0.0.6", "http://10.0.0.5:8848 http://10.0.0.6:8848"),
        ("10.0.0.5\N{FULLWIDTH COLON}8848", "http://10.0.0.5:8848"),
        ("nacos.example.com", "http://nacos.example.com:8848"),
        ("https://nacos.example.com", "https://nacos.example.com"),
        ("http://example.com:80/nacos/", "http://example.com:80/nacos"),
        ("http://example.com/", "http://example.com"),
        (" http://example.com:8848/registry \n", "http://example.com:8848/registry"),
        ("[2001:db8::1]:8848", "http://[2001:db8::1]:8848"),
        ("[fe80::1%11]:8848", "http://[fe80::1%11]:8848"),
    ],
)
def test_server_addresses(place, typed, urls):
    place.export(NACOS_SERVER_ADDR=typed)
    assert place.settings().server == place.settings(server=typed).server == tuple(urls.split())


@pytest.mark.parametrize(
    ("typed", "services"),
    [
        ("orders", [("DEFAULT_GROUP", "orders")]),
        ("DEFAULT_GROUP@@orders", [("DEFAULT_GROUP", "orders")]),
        ("PAY@@Pay-OrderService", [("PAY", "Pay-OrderService")]),
        ("providers:com.example.Api::", [("DEFAULT_GROUP", "providers:com.example.Api::")]),
        ("providers:com.example.Api:1.0.0:grp", [("DEFAULT_GROUP", "providers:com.example.Api:1.0.0:grp")]),
        ("orders, 订单,DEFAULT_GROUP@@orders\n", [("DEFAULT_GROUP", "orders"), ("DEFAULT_GROUP", "订单")]),
    ],
)
def test_services(place, typed, services):
    assert [(one.group, one.name) for one in resolve.services(place.settings(service=typed))] == services


@pytest.mark.parametrize(
    ("name", "typed", "value"),
    [
        ("instance", "10.0.0.5:80, 10.0.0.6:80", (("10.0.0.5", 80), ("10.0.0.6", 80))),
        ("instance", "[2001:db8::5]:80", (("2001:db8::5", 80),)),
        ("instance", "2001:db8::5:80", (("2001:db8::5", 80),)),
        ("instance", "[fe80::5%eth0]:80", (("fe80::5%eth0", 80),)),
        ("namespace", "6f1c9a52-1b1e-4a8e-9d55-0c2f6a7b8c9d", "6f1c9a52-1b1e-4a8e-9d55-0c2f6a7b8c9d"),
        ("cluster", "GRAY", "GRAY"),
        ("version_key", "dubbo.tag", "dubbo.tag"),
        ("version", "1.10", "1.10"),
        ("version", "Gray_1.0 \n", "Gray_1.0"),
        ("version", "unlabelled", ""),
        ("expect_live", "(no label)", ""),
        ("timeout", "90", 90),
        ("timeout", "1h 30m", 5400),
        ("timeout", "1.5M", 90),
        ("timeout", "0", 0),
        ("steps", "10%, 50%", (10, 50)),
        ("batch", "25", (25, False)),
        ("batch", "25 %", (25, True)),
        ("max_error_rate", "1%", 0.01),
        ("max_error_rate", "0.05", 0.05),
        ("max_latency_increase", "250%", 2.5),
        ("max_latency_increase", "0.5", 0.5),
        ("check_http", "actuator/health", ("/actuator/health",)),
    ],
)
def test_other_values(place, name, typed, value):
    assert getattr(place.settings(**{name: typed}), name) == value


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ({"server": "fe80::1%ens33:8848"}, "needs brackets"),
        ({"server": "10.0.0.5:port"}, "not a server address"),
        ({"server": "http://me:hunter2@10.0.0.5"}, "cannot carry credentials"),
        ({"service": "@@orders"}, "is not a service"),
        ({"service": "PAY@@orders", "group": "SHOP"}, "the group is set to SHOP"),
        ({"instance": "10.0.0.5"}, "IP:PORT"),
        ({"version": " "}, "--version is empty"),
        ({"expect_live": ""}, "--expect-live is empty"),
        ({"timeout": "1,5m"}, "a duration"),
        ({"timeout": "1.2.3"}, "a duration"),
        ({"batch": "0"}, "a number of instances"),
        ({"batch": "0.25"}, "a share from 1%"),
        ({"batch": "101%"}, "a share from 1%"),
        ({"steps": "0.1"}, "a whole percentage"),
        ({"max_error_rate": "1"}, "with its sign"),
        ({"max_latency_increase": "2"}, "with its sign"),
        ({"prometheus_url": "me:hunter2@prometheus"}, "begins with http"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_refused_with_its_cause(place, flags, cause):
    with pytest.raises(BadUsage, match=cause) as raised:
        resolve.services(place.settings(**flags))
    assert "hunter2" not in raised.value.message


def test_a_variable_that_is_empty_is_unset_and_a_bad_one_is_named(place):
    place.project.write_text('group = "PAY"')
    place.export(NACOS_GROUP=" \n", NACOSCTL_TIMEOUT="", NACOSCTL_SERVICE="orders\r\n")
    settings = place.settings()
    assert (settings.group, settings.timeout, settings.service) == ("PAY", None, ("orders",))
    place.export(NACOSCTL_STANDBY="an hour")
    with pytest.raises(BadUsage, match="NACOSCTL_STANDBY must be a duration"):
        place.settings()
