import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from testbed.api import ApiError
from testbed.process import wait_until
from testbed.proxy import after

OLD, NEW = {1, 2}, {3, 4}


def side_by_side(case, items, width=4):
    with ThreadPoolExecutor(width) as pool:
        return list(pool.map(case, items))


def is_switch(request):
    return request.is_switch


def is_lease(request):
    return ".lease." in request.fields.get("dataId", "")


def writes(part):
    return lambda request: request.is_write and request.fields.get("dataId", "").endswith(part)


def journal(shop):
    return json.loads(shop.config("journal"))


def intent(shop):
    return json.loads(shop.config("intent"))["versions"]


def set_protect_threshold(shop, share):
    path = "/v3/admin/ns/service" if shop.server.kind == "3.1" else "/v1/ns/service"
    shop.registry.api.call("PUT", path, {"serviceName": shop.service, "protectThreshold": share})


def claims(shop):
    return configs(shop, "lease.")


def configs(shop, part):
    """The ids of the service's configs that begin so."""
    path = "/v3/admin/cs/config/list" if shop.server.kind == "3.1" else "/v1/cs/configs"
    prefix = shop.config_id(part)
    query = {"dataId": prefix + "*" * (not shop.hides), "group": "NACOSCTL", "groupName": "NACOSCTL"}

    def listed():
        with suppress(ApiError):  # Nacos 3 runs only a few searches at once
            return shop.registry.api.call(
                "GET", path, query | {"search": "blur", "pageNo": 1, "pageSize": 99}
            )

    page = wait_until(listed, "a turn to search")
    return [row["dataId"] for row in page["pageItems"] if row["dataId"].startswith(prefix)]


def signalled(shop, number, when, *arguments, skip=0, **how):
    """Starts a command that gets the signal once the server has carried out a matching request."""
    started = []
    fault = shop.proxy.on(
        when, after(lambda: wait_until(lambda: started, "the run")[0].process.send_signal(number)), skip, 1
    )
    started.append(shop.start(*arguments, **how))
    wait_until(lambda: fault.hits or started[0].code is not None, "the request to signal at", 200)
    return started[0]
