"""Access keys. MSE cannot be had here, so the reference is Nacos's own Java client."""

import itertools
import json

import pytest

from nacosctl.protocol.credentials import AccessKey, access_key
from testbed import python as py
from testbed import spring
from testbed.grpc_tap import GrpcTap
from testbed.ports import free_port
from testbed.process import wait_until
from testbed.proxy import Reply
from testbed.tools import java_signatures
from tests.cli.shop import IP, at

KEY = {"NACOS_ACCESS_KEY": "LTAI5tExample", "NACOS_SECRET_KEY": "s3cret+/=of-the-key"}
TEMPORARY = AccessKey(*KEY.values(), token="CAIS+temporary/token")


@pytest.mark.servers
def test_signatures_are_those_of_the_java_client():
    resources = [
        ("naming", "prod", "DEFAULT_GROUP", "orders"),
        ("naming", "", "支付", "订单 a+b"),
        ("naming", "prod", "", ""),
        ("naming", "prod", "G", "G@@orders"),
        ("config", "prod", "NACOSCTL", "id"),
        ("config", "", "NACOSCTL", "id"),
        ("config", "", "", ""),
    ]
    requests = [
        dict(zip(("kind", "tenant", "group", "name"), resource, strict=True))
        | {"id": "LTAI5tExample", "secret": "s3cret+/=", "token": token, "region": region}
        for resource, token, region in itertools.product(resources, ("", "CAIS+token"), ("", "cn-hangzhou"))
    ]
    for request, theirs in zip(requests, java_signatures(requests), strict=True):
        key = AccessKey(*(request[name] for name in ("id", "secret", "token", "region")))
        if request["kind"] == "naming":
            ours = key.naming(request["group"], request["name"], int(theirs["data"][:13]) / 1000)
        else:
            ours = key.config(request["tenant"], request["group"], int(theirs["Timestamp"]) / 1000)
        assert ours == theirs, request


def test_the_secret_may_be_in_a_file(tmp_path):
    (tmp_path / "secret").write_text("from-the-file\n")
    key = access_key(KEY | {"NACOS_SECRET_KEY_FILE": str(tmp_path / "secret"), "NACOS_SECURITY_TOKEN": "sts"})
    assert key == AccessKey("LTAI5tExample", "from-the-file", "sts")
    assert "from-the-file" not in repr(key) and "sts" not in repr(key)
    assert access_key({}) is None


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"NACOS_ACCESS_KEY": ""}, "NACOS_ACCESS_KEY is not"),
        ({"NACOS_SECRET_KEY": " "}, "its secret is not"),
        ({"NACOS_SECRET_KEY_FILE": "/no/such/file"}, "/no/such/file: No such file"),
        ({"NACOS_SECRET_KEY_FILE": "/dev/null"}, "is empty"),
        ({"NACOS_SECURITY_TOKEN": "two\nlines"}, "NACOS_SECURITY_TOKEN holds a character"),
    ],
)
def test_half_a_key_is_refused(change, said):
    with pytest.raises(ValueError, match=said):
        access_key(KEY | change)


def is_signed(key, is_config, fields, carried):
    """As MSE would judge it: by what the request asks for, and by the time that it carries."""
    if is_config:
        now = int(carried.get("Timestamp", 0)) / 1000
        wanted = key.config(fields.get("tenant") or "", fields.get("group") or "", now)
    else:
        now = int(carried.get("data", "0")[:13]) / 1000
        wanted = key.naming(fields.get("groupName") or "", fields.get("serviceName") or "", now)
    return wanted.items() <= carried.items()


def refuse_unsigned(proxy, key):
    def is_refused(request):
        carried = request.headers if request.is_config else request.fields
        return not (
            request.path.endswith("/state") or is_signed(key, request.is_config, request.fields, carried)
        )

    return proxy.on(is_refused, lambda request: Reply(403, json.dumps([request.target, request.headers])))


def signed_kinds(tap, key):
    """The kinds of gRPC calls that concern a service or a config, all of which must be signed."""
    about_the_connection = ("ServerCheckRequest", "ConnectionSetupRequest", "HealthCheckRequest")
    asked = [c for c in tap.calls() if c.kind.endswith("Request") and c.kind not in about_the_connection]
    for call in asked:
        assert is_signed(key, call.kind.startswith("Config"), call.fields, call.headers), call
    return {call.kind for call in asked}


def test_a_release_through_a_gateway_that_checks_every_signature(open_shop):
    shop = open_shop("2.0").blue_green()
    refused = refuse_unsigned(shop.proxy, TEMPORARY)
    shop.env |= KEY | {"NACOS_SECURITY_TOKEN": TEMPORARY.token}
    runs = [shop("promote", "--verbose"), shop("doctor")]
    assert shop.serving() == {3, 4} and not refused.hits
    runs.append(shop("rollback", "--verbose", env={"NACOS_SECRET_KEY": "another-secret"}, code=3))
    assert "the access key 'LTAI5tExample'" in runs[-1].error
    for secret in (TEMPORARY.secret, "CAIS", "signature="):
        assert not any(secret in run.stdout + run.stderr for run in runs)


def test_guard_signs_its_subscriptions_and_repairs(open_shop):
    shop = open_shop("2.0").add("v1", 1, settle=False).add("v2", 2)
    refused = refuse_unsigned(shop.proxy, TEMPORARY)
    shop.env |= KEY | {"NACOS_SECURITY_TOKEN": TEMPORARY.token}
    shop("promote", "--version", "v2")
    with GrpcTap(shop.server, shop.registry.nacos) as tap:
        guard = shop.start("guard", as_json=False)
        wait_until(
            lambda: any(c.fields.get("serviceName") == shop.service for c in tap.calls()), "its subscription"
        )
        shop.registry.update(shop.service, IP, 1, enabled=True)
        guard.wait_for(f"v1 offline: {at(1)}")
        assert "SubscribeServiceRequest" in signed_kinds(tap, TEMPORARY) and not refused.hits


@pytest.mark.parametrize("language", ["python", "java"])
def test_a_companion_signs_all_that_it_asks(open_shop, tmp_path, language):
    """It starts offline where Nacos has kept "online", which is the one case in which it writes over HTTP."""
    shop, port = open_shop("2.0"), free_port()
    nacos = shop.registry.nacos
    shop.add("v0", port, enabled=False).console(port, enabled=True).remove(port)
    if language == "python":
        key = TEMPORARY
        (tmp_path / "secret").write_text(key.secret)
        env = {
            "NACOS_ACCESS_KEY": key.id,
            "NACOS_SECRET_KEY_FILE": str(tmp_path / "secret"),
            "NACOS_SECURITY_TOKEN": key.token,
        }
        app = py.provider(nacos, shop.service, "v1", enabled=False, port=port, env=env | shop.server.env)
    else:
        key = AccessKey(*KEY.values())
        settings = {
            f"{spring.DISCOVERY}.server-addr": shop.server.address,
            f"{spring.DISCOVERY}.access-key": "${NACOS_ACCESS_KEY}",
            f"{spring.DISCOVERY}.secret-key": "${NACOS_SECRET_KEY}",
        }
        app = spring.provider(nacos, shop.service, "v1", enabled=False, port=port, properties=settings)
        app.env = KEY
    refused = refuse_unsigned(shop.proxy, key)
    with GrpcTap(shop.server, nacos) as tap, app:
        wait_until(lambda: (row := shop.rows()[port])["healthy"] and not row["enabled"], "it to stay offline")
        assert signed_kinds(tap, key) >= {"InstanceRequest", "SubscribeServiceRequest", "ConfigQueryRequest"}
        assert any(request.is_switch for request in shop.proxy.requests) and not refused.hits
