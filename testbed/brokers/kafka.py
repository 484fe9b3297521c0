"""One Kafka node. Topics are created on first use, with four partitions."""

from testbed.brokers.broker import Broker
from testbed.ports import free_port


class Kafka(Broker):
    def _start(self) -> None:
        controller = f"127.0.0.1:{free_port()}"
        settings = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@{controller}",
            "controller.listener.names": "CONTROLLER",
            "listeners": f"PLAINTEXT://{self.address},CONTROLLER://{controller}",
            "log.dirs": self._folder / "data",
            "log.cleaner.enable": "false",
            "num.partitions": 4,
            "offsets.topic.num.partitions": 1,
            "offsets.topic.replication.factor": 1,
            "group.initial.rebalance.delay.ms": 0,
            # A loaded machine must not make the node lose itself.
            "broker.session.timeout.ms": 120_000,
        }
        self._run_launcher(self._settings("kafka.properties", settings), ready="Kafka Server started")
