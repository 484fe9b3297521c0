"""A Spring application with listeners and jobs, and a producer to feed it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import httpx

from testbed import maven, spring, spring_build
from testbed.brokers import Kafka, RabbitMQ, Redis, RocketMQ
from testbed.journal import Journal
from testbed.server import Server

_SPRING_KAFKA = {"kafka.group": "org.springframework.kafka", "kafka.artifact": "spring-kafka"}
_KAFKA_STARTER = {"kafka.group": "org.springframework.boot", "kafka.artifact": "spring-boot-starter-kafka"}
_LIBRARIES = {
    "2.7": {"rocketmq.version": "2.2.3", "xxl.version": "2.3.1", **_SPRING_KAFKA},
    "3.5": {"rocketmq.version": "2.3.4", "xxl.version": "2.5.0", **_SPRING_KAFKA},
    "4.0": {"rocketmq.version": "2.3.4", "xxl.version": "3.3.2", **_KAFKA_STARTER},
}
_ROCKETMQ_BINDER = {"2.7": "2021.0.6.2", "3.5": "2023.0.3.3", "4.0": "2023.0.3.3"}


class Worker(spring.Application):
    def post(self, path: str, **query: str) -> None:
        url = f"http://{self.address}/{path}"
        httpx.post(url, params=query, timeout=120, trust_env=False, verify=False).raise_for_status()

    def send(self, kind: str, message: str) -> None:
        """Needs the profile "producer", as `stream` does. Returns when the broker has it."""
        self.post("send", kind=kind, id=message)

    @contextmanager
    def stream(self, *kinds: str) -> Iterator[None]:
        """Up to 10 messages a second of each kind."""
        self.post("stream", kinds=",".join(kinds))
        try:
            yield
        finally:
            self.post("stream", kinds="")


@dataclass
class Workload:
    """One service's workers and what they share. Its queues and topics are `<service>-<kind>`."""

    nacos: Server
    service: str
    journal: Journal
    kafka: Kafka | None = None
    rabbitmq: RabbitMQ | None = None
    rocketmq: RocketMQ | None = None
    redis: Redis | None = None
    boot: str = "3.5"
    full: bool = False  # with Spring Cloud Stream and Bus, Redis, JMS and LoadBalancer

    def worker(
        self,
        version: str,
        kinds: Iterable[str],
        *,
        enabled: bool = True,
        starter: bool = True,
        port: int | None = None,
        properties: spring.Properties | None = None,
    ) -> Worker:
        """`kinds` are the profiles of spring_apps/worker. `url` answers with `version`."""
        settings = {
            **self._settings(version, kinds),
            f"{spring.DISCOVERY}.metadata.version": version,
            f"{spring.DISCOVERY}.instance-enabled": enabled,
            **(properties or {}),
        }
        return Worker(
            self.nacos,
            self._classpath(),
            "worker.Worker",
            self.service,
            settings,
            starter=starter,
            port=port,
            path="/hello",
        )

    def on_host(self, build: str, port: int, *, starter: bool = True) -> Worker:
        """For `Hosts`: it listens on RabbitMQ, and every build has the same version label."""
        labels = {
            f"{spring.DISCOVERY}.metadata.version": "1.0.0",
            f"{spring.DISCOVERY}.metadata.build": build,
        }
        return self.worker(build, ["rabbit"], starter=starter, port=port, properties=labels)

    def producer(self) -> Worker:
        settings = self._settings("producer", ["producer"])
        settings |= {f"{spring.DISCOVERY}.register-enabled": False}
        return Worker(self.nacos, self._classpath(), "worker.Worker", "producer", settings, starter=False)

    def _settings(self, version: str, kinds: Iterable[str]) -> dict[str, object]:
        settings: dict[str, object] = {
            "spring.profiles.active": ",".join(kinds),
            "worker.name": self.service,
            "worker.version": version,
            "worker.folder": self.journal.folder.as_uri(),
        }
        if self.redis:
            url = f"redis://{self.redis.address}"
            settings["spring.redis.url" if self.boot == "2.7" else "spring.data.redis.url"] = url
        brokers = {
            "spring.kafka.bootstrap-servers": self.kafka,
            "spring.rabbitmq.addresses": self.rabbitmq,
            "rocketmq.name-server": self.rocketmq,
        }
        return settings | {name: broker.address for name, broker in brokers.items() if broker}

    def _classpath(self) -> str:
        train = zip(
            ("boot.version", "cloud.version", "alibaba.version"), spring_build.TRAINS[self.boot], strict=False
        )
        versions = {**dict(train), **_LIBRARIES[self.boot]}
        full = ["-Pfull", f"-Dbinder.version={_ROCKETMQ_BINDER[self.boot]}"] if self.full else []
        return maven.classpath(
            spring_build.APPS / "worker", *full, *(f"-D{k}={v}" for k, v in versions.items())
        )
