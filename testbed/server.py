"""A Nacos server that is running, whoever started it."""

from dataclasses import dataclass

from testbed.api import Api, ApiError


@dataclass
class Server:
    kind: str
    address: str
    username: str | None = None
    password: str | None = None
    clustered = False

    @classmethod
    def at(cls, address: str, username: str | None = None, password: str | None = None) -> "Server":
        """The server at `address`. Its kind is the testbed's nearest, so any 2.x is "2.0"."""
        api = Api(address, v3=False)
        for path in ("/v3/admin/core/state", "/v1/console/server/state"):
            try:
                major = api.call("GET", path)["version"].partition(".")[0]
            except ApiError:
                continue
            return cls({"1": "1.4", "2": "2.0"}.get(major, "3.1"), address, username, password)
        return cls("r-nacos", address, username, password)

    @property
    def port(self) -> int:
        return int(self.address.rpartition(":")[2])

    @property
    def console_address(self) -> str | None:
        """Only r-nacos has one: the Java builds here come without a console port."""
        return f"{self.address.rpartition(':')[0]}:{self.port + 2000}" if self.kind == "r-nacos" else None

    @property
    def env(self) -> dict[str, str]:
        """What nacosctl needs to reach this server."""
        login = {"NACOS_USERNAME": self.username, "NACOS_PASSWORD": self.password}
        return {"NACOS_SERVER_ADDR": self.address} | {name: value for name, value in login.items() if value}

    def api(self) -> Api:
        return Api(self.address, v3=self.kind == "3.1", username=self.username, password=self.password)
