"""Real message brokers on loopback. Each is a context manager that is ready on entry and gone on exit."""

from testbed.brokers.kafka import Kafka
from testbed.brokers.rabbitmq import RabbitMQ
from testbed.brokers.redis import Redis
from testbed.brokers.rocketmq import RocketMQ
from testbed.brokers.xxl_job import XxlJobAdmin

__all__ = ["Kafka", "RabbitMQ", "Redis", "RocketMQ", "XxlJobAdmin"]
