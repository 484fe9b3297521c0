"""A RocketMQ name server, at `address`, and one broker."""

from testbed.brokers.broker import Broker
from testbed.ports import free_port


class RocketMQ(Broker):
    """`topics` exist from the start: a consumer takes half a minute to notice one that is created later."""

    def __init__(self, *topics: str) -> None:
        super().__init__()
        self._topics = topics

    def _start(self) -> None:
        (self._folder / "conf").mkdir()
        both = {"rocketmqHome": self._folder, "bindAddress": "127.0.0.1"}
        name_server = {**both, "listenPort": self.port}
        broker = {
            **both,
            "listenPort": free_port(-2),
            "haListenPort": free_port(),
            "namesrvAddr": self.address,
            "brokerName": "testbed",
            "brokerIP1": "127.0.0.1",
            "brokerIP2": "127.0.0.1",
            "storePathRootDir": self._folder / "data",
            "mappedFileSizeCommitLog": 16 << 20,
            "messageIndexEnable": "false",
            "timerWheelEnable": "false",
            "diskMaxUsedSpaceRatio": 95,
        }
        self._run_launcher(
            self._settings("name-server.properties", name_server),
            self._settings("broker.properties", broker),
            *self._topics,
            ready="The broker is ready",
        )
