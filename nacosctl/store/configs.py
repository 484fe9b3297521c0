"""nacosctl's group in the config store, which holds records and leases."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from nacosctl.errors import NacosFailure
from nacosctl.nacos.client import TRIES, Nacos
from nacosctl.nacos.drivers.driver import Driver
from nacosctl.nacos.transport import Fence
from nacosctl.protocol.names import GROUP

T = TypeVar("T")

WAY_AROUND = "If only the config store is at fault, online and offline can switch with --no-record."


class Configs:
    def __init__(self, nacos: Nacos) -> None:
        self._nacos = nacos

    def read(self, data_id: str, tries: int = TRIES) -> str | None:
        return self._ask(lambda driver: driver.read_config(GROUP, data_id), tries=tries)

    def read_several(self, prefix: str, data_ids: Sequence[str]) -> list[str | None]:
        return self._ask(lambda driver: driver.read_configs(GROUP, prefix, data_ids))

    def listed(self, prefix: str) -> dict[str, str | None]:
        return self._ask(lambda driver: driver.list_configs(GROUP, prefix))

    def write(self, data_id: str, content: str, fence: Fence | None = None) -> None:
        self._ask(lambda driver: driver.write_config(GROUP, data_id, content), fence)

    def delete(self, data_id: str, tries: int = TRIES) -> None:
        self._ask(lambda driver: driver.delete_config(GROUP, data_id), tries=tries)

    def _ask(self, call: Callable[[Driver], T], fence: Fence | None = None, tries: int = TRIES) -> T:
        try:
            return self._nacos.ask(call, fence, tries)
        except NacosFailure as failure:
            # A wrong password or a missing login is no fault of the store.
            if failure.code != "denied" or failure.run:
                failure.way_around = WAY_AROUND
            raise


def not_stored(data_id: str) -> NacosFailure:
    failure = NacosFailure(f"Nacos takes writes of the config {data_id}, but does not store them.")
    failure.way_around = WAY_AROUND
    return failure
