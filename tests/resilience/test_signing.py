"""Access keys. MSE cannot be had here, so the reference is Nacos's own Java client."""

import itertools
import json

import pytest

from nacosctl.protocol.credentials import AccessKey, access_key
from testbed.proxy import Reply
from testbed.tools import java_signatures

KEY = {"NACOS_ACCESS_KEY": "LTAI5tExample", "NACOS_SECRET_KEY": "s3cret+/=of-the-key"}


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


def test_a_release_through_a_gateway_that_checks_every_signature(open_shop):
    shop = open_shop("2.0").blue_green()
    key = AccessKey(*KEY.values(), token="CAIS+temporary/token")

    def is_signed(request):
        fields, headers = request.fields, request.headers
        if request.is_config and "Timestamp" in headers:
            now = int(headers["Timestamp"]) / 1000
            return key.config(fields.get("tenant", ""), fields["group"], now).items() <= headers.items()
        now = int(fields.get("data", "0")[:13]) / 1000
        return (
            key.naming(fields.get("groupName", ""), fields.get("serviceName", ""), now).items()
            <= fields.items()
        )

    refused = shop.proxy.on(
        lambda request: not request.path.endswith("/state") and not is_signed(request),
        lambda request: Reply(403, json.dumps([request.target, request.headers])),
    )
    shop.env |= KEY | {"NACOS_SECURITY_TOKEN": key.token}
    runs = [shop("promote", "--verbose"), shop("doctor")]
    assert shop.serving() == {3, 4} and not refused.hits
    runs.append(shop("rollback", "--verbose", env={"NACOS_SECRET_KEY": "another-secret"}, code=3))
    assert "the access key 'LTAI5tExample'" in runs[-1].error
    for secret in (key.secret, "CAIS", "signature="):
        assert not any(secret in run.stdout + run.stderr for run in runs)
