"""Which server is at an address."""

import re

from nacosctl.errors import NacosFailure, Unavailable
from nacosctl.nacos.drivers.driver import Driver
from nacosctl.nacos.drivers.rnacos import RNacos
from nacosctl.nacos.drivers.v1 import V1
from nacosctl.nacos.drivers.v3 import V3
from nacosctl.nacos.network import CLIENT_CERTIFICATE_HINT
from nacosctl.nacos.reply import Reply
from nacosctl.nacos.transport import Transport
from nacosctl.protocol.address import bases

_CLUSTER = re.compile(r'"(standalone|startup)_mode"\s*:\s*"cluster"')


class NotTheApi(Unavailable):
    """Worth another try, since a gateway's error page looks the same."""

    code = "not_nacos"


def detect(http: Transport, namespace: str) -> Driver:
    given = http.url
    replies: list[Reply] = []
    try:
        for url in bases(given):
            http.url = url
            if driver := _probe(http, namespace, replies):
                driver.clustered = bool(_CLUSTER.search(replies[-1].text))
                return driver
    except NacosFailure:
        http.url = given
        raise
    http.url = given
    raise _not_the_api(http, replies)


def _probe(http: Transport, namespace: str, replies: list[Reply]) -> Driver | None:
    def get(path: str) -> Reply:
        replies.append(http.send("GET", path))
        if replies[-1].status in (502, 503, 504):
            raise replies[-1].failure()
        return replies[-1]

    if version := _version(get("/v3/admin/core/state")):
        http.login_path = "/v3/auth/user/login"
        return V3(http, namespace, f"Nacos {version}")
    version = _version(get("/v1/console/server/state"))
    if version.startswith(("1.", "2.")):
        return V1(http, namespace, f"Nacos {version}")
    switches = get("/v1/ns/operator/switches")
    # Only r-nacos has no route for the state and a login for this one.
    if switches.status == 403 and not switches.is_page and replies[-2].status in (403, 404):
        switches = http.call("GET", "/v1/ns/operator/switches")
    if switches.status == 200 and "R-NACOS" in switches.text and not switches.is_page:
        return RNacos(http, namespace, "r-nacos")
    return None


def _version(reply: Reply) -> str:
    found = re.search(r'"version"\s*:\s*"(\d[\w.-]*)"', reply.text)
    return found[1] if found and reply.status == 200 and not reply.is_page else ""


def _not_the_api(http: Transport, replies: list[Reply]) -> NacosFailure:
    first = replies[0]
    if first.status == 400 and "SSL certificate" in first.text:
        return NacosFailure(f"{http.url} refused the connection's certificate.", CLIENT_CERTIFICATE_HINT)
    if first.status == 400 and re.search("HTTPS port|requires TLS|HTTPS server", first.text):
        return NacosFailure(f"{http.url} speaks TLS.", "Write the address with https://.")
    if outage := next((reply for reply in replies if reply.is_outage), None):
        return outage.failure()
    home = http.send("GET", "/")
    is_console = "nacos" in home.text.lower() or home.status in (301, 302, 307)
    return NotTheApi(
        f"{http.url} answers, but not as the Nacos API"
        + (": it may be the web console." if is_console else f" (status {first.status})."),
        "Use the API's port, usually 8848, and not the console's (8080 on Nacos 3, 10848 on r-nacos)."
        " If the context path is not /nacos, give it in the URL.",
    )
