"""Secrets stay secret, and TLS is verified."""

from urllib.parse import quote, quote_plus

import pytest

from testbed.nginx import Nginx
from testbed.process import wait_until
from testbed.proxy import Reply
from tests.resilience.helpers import NEW, is_switch


@pytest.fixture(scope="module")
def nginx(nacos3):
    with Nginx(nacos3) as nginx:
        yield nginx


def secrets(shop):
    password = shop.server.password
    tokens = {
        r.headers["Authorization"].split()[1] for r in shop.proxy.requests if "Authorization" in r.headers
    }
    assert tokens
    return {password, quote(password, safe=""), quote_plus(password), *tokens}


def test_no_password_or_token_in_output_urls_or_the_record(open_shop):
    shop = open_shop("3.1").blue_green()
    runs = [shop("promote", "--verbose", "--check-cmd", "true hunter2"), shop("doctor", "-v", as_json=False)]
    assert "PUT http://" in runs[0].stderr

    # A gateway that quotes the request in its error.
    shop.proxy.on(is_switch, lambda request: Reply(400, f"bad request {request.headers['Authorization']}"))
    runs.append(shop("rollback", "--verbose", code=8))
    shop.proxy.on(lambda request: request.is_login, lambda request: Reply(400, request.body.decode()))
    runs.append(shop("status", code=3))
    assert all("***" in run.error for run in runs[2:])

    shown = [run.stdout + run.stderr for run in runs] + [request.target for request in shop.proxy.requests]
    shown += [shop.config("journal"), shop.config("intent")]
    assert [secret for secret in {*secrets(shop), "hunter2"} if any(secret in text for text in shown)] == []


def test_none_in_the_files_of_the_sdk(shop3, tmp_path):
    shop3.blue_green()
    watch = shop3.start(
        "status", "--watch", as_json=False, env={"TMPDIR": str(tmp_path), "HOME": str(tmp_path)}
    )
    query = {"groupName": "DEFAULT_GROUP", "serviceName": shop3.service}
    path = "/v3/admin/ns/client/service/subscriber/list"
    wait_until(lambda: shop3.registry.api.call("GET", path, query), "the SDK to subscribe", 120)
    written = "".join(file.read_text(errors="replace") for file in tmp_path.rglob("*") if file.is_file())
    assert any(tmp_path.iterdir())
    for secret in (shop3.server.password, "eyJ"):  # every token begins so
        assert secret not in written + watch.stdout + watch.stderr


def test_tls_is_verified_against_the_given_ca(shop3, nginx):
    shop3.blue_green()
    server, ca = ("--server", f"https://{nginx.tls}"), str(nginx.folder / "ca.pem")
    assert "--ca-file" in shop3("list", *server, code=3).error
    assert (
        "CERTIFICATE_VERIFY"
        in shop3("list", *server, "--ca-file", str(nginx.folder / "stranger.pem"), code=3).error
    )
    by_name = f"https://{nginx.tls.replace('127.0.0.1', 'localhost')}"
    assert "host name" in shop3("list", "--server", by_name, "--ca-file", ca, code=3).error
    assert "login" not in nginx.access_log()

    assert "https://" in shop3("list", "--server", nginx.tls, code=3).error
    assert "write http://" in shop3("list", "--server", f"https://{nginx.rooted}", code=3).error
    assert "Cannot load" in shop3("list", *server, "--ca-file", "missing.pem", code=2).error
    shop3("promote", *server, env={"NACOSCTL_CA_FILE": ca})
    assert shop3.serving() == NEW


def test_client_certificates(shop3, nginx):
    def certificate(name):
        return (
            "--cert-file",
            str(nginx.folder / f"{name}.pem"),
            "--key-file",
            str(nginx.folder / f"{name}.key"),
        )

    server = ("--server", f"https://{nginx.mutual}", "--ca-file", str(nginx.folder / "ca.pem"))
    shop3.blue_green()
    for refused in ((), certificate("stranger")):
        assert "--cert-file" in shop3("promote", *server, *refused, code=3).error
    shop3("promote", *server, *certificate("client"))
    assert shop3.serving() == NEW


def test_an_empty_or_a_custom_context_path(shop3, nginx):
    shop3.add("v1", 1)
    for address in (nginx.rooted, f"http://{nginx.rooted}/", f"http://{nginx.moved}/infra/registry/"):
        assert len(shop3("list", "--server", address).json["instances"]) == 1
    assert "context path" in shop3("list", "--server", nginx.moved, code=3).error
