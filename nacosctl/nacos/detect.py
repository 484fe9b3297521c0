"""Which server is at an address."""

import re
from urllib.parse import urlsplit

from nacosctl.errors import NacosFailure
from nacosctl.nacos.driver import Driver
from nacosctl.nacos.rnacos import RNacos
from nacosctl.nacos.transport import Reply, Transport
from nacosctl.nacos.v1 import V1
from nacosctl.nacos.v3 import V3


def detect(http: Transport, namespace: str) -> Driver:
    given = http.url
    try:
        for url in [given] if urlsplit(given).path else [f"{given}/nacos", given]:
            http.url = url
            if driver := _probe(http, namespace):
                return driver
    except NacosFailure:
        http.url = given
        raise
    http.url = given
    raise _not_the_api(http)


def _probe(http: Transport, namespace: str) -> Driver | None:
    state = http.send("GET", "/v3/admin/core/state")
    if version := _version(state):
        http.login_path = "/v3/auth/user/login"
        return V3(http, namespace, f"Nacos {version}")
    if state.status in (502, 503, 504):
        raise state.failure()
    version = _version(http.send("GET", "/v1/console/server/state"))
    if version.startswith(("1.", "2.")):
        return V1(http, namespace, f"Nacos {version}")
    switches = http.send("GET", "/v1/ns/operator/switches")
    if switches.status == 403 and not switches.is_page:
        switches = http.call("GET", "/v1/ns/operator/switches")
    if switches.status == 200 and "R-NACOS" in switches.text and not switches.is_page:
        return RNacos(http, namespace, "r-nacos")
    return None


def _version(reply: Reply) -> str:
    found = re.search(r'"version"\s*:\s*"(\d[\w.-]*)"', reply.text)
    return found[1] if found and reply.status == 200 and not reply.is_page else ""


def _not_the_api(http: Transport) -> NacosFailure:
    home = http.send("GET", "/")
    is_console = "nacos" in home.text.lower() or home.status in (301, 302, 307)
    return NacosFailure(
        f"{http.url} answers, but not as the Nacos API"
        + (": it may be the web console." if is_console else "."),
        "Use the API's port, usually 8848, and not the console's (8080 on Nacos 3, 10848 on r-nacos)."
        " If the context path is not /nacos, give it in the URL.",
    )
