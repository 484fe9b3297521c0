"""`roll` beside a script of curl, sleep and a health poll: Spring applications with one label,
under calls and RabbitMQ messages.
"""

import tempfile
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import httpx

from benchmarks.measure import chosen, curl_loop, finish, fresh, heading, row, switch_call
from nacosctl.gates.http import PROBE
from testbed import spring
from testbed.brokers import RabbitMQ
from testbed.cli import Nacosctl
from testbed.hosts import Hosts
from testbed.journal import Journal
from testbed.load import Load
from testbed.nacos import Nacos
from testbed.process import wait_until
from testbed.server import Server
from testbed.together import together
from testbed.worker import Worker, Workload

nacosctl = Nacosctl()


class TimedHosts(Hosts[Worker]):
    """It adds up the time from each command's start until the new process answers, which no tool can save."""

    restarting = 0.0

    def replace(self, port: int, build: str) -> None:
        began = time.monotonic()
        super().replace(port, build)

        def until_it_answers() -> None:
            wait_until(lambda: _answers(port), "the new process", 300)
            self.restarting += time.monotonic() - began

        threading.Thread(target=until_it_answers, daemon=True).start()


def _answers(port: int) -> bool:
    try:
        return httpx.get(_health(port), trust_env=False, verify=False, headers=PROBE).is_success
    except httpx.TransportError:
        return False


def _health(port: int) -> str:
    return f"http://127.0.0.1:{port}/hello"


def _by_roll(nacos: Server, service: str, hosts: TimedHosts) -> float:
    gate = ("--check-http", "/hello")
    return finish(nacosctl.start(nacos, service, "roll", "--exec", hosts.command("new"), *gate)).seconds


def _by_script(nacos: Server, service: str, hosts: TimedHosts) -> float:
    seconds = 0.0
    for port in list(hosts.running):
        poll = f"until curl -sf {_health(port)}; do sleep 1; done"
        restart = f"sleep 36; NACOSCTL_PORT={port}; {hosts.command('new')}; {poll}"
        seconds += curl_loop(nacos, [switch_call(nacos, service, port, False)], then=restart)
        seconds += curl_loop(nacos, [switch_call(nacos, service, port, True)])
    return seconds


def _measure(
    nacos: Server,
    how: Callable[[Server, str, TimedHosts], float],
    count: int,
    starter: bool,
    down_for: float = 0,
) -> None:
    service = fresh("orders")
    with tempfile.TemporaryDirectory() as folder, RabbitMQ() as rabbitmq:
        journal = Journal(Path(folder))
        workload = Workload(nacos, service, journal, rabbitmq=rabbitmq)
        hosts = TimedHosts(count, partial(workload.on_host, starter=starter))
        hosts.down_for = down_for
        callers = spring.consumer(nacos, service, starter=starter), workload.producer()
        with hosts, together(*callers) as (consumer, producer):
            with Load(consumer.url, limit=3600) as load, producer.stream("rabbit"):
                load.wait_for(200)
                seconds = how(nacos, service, hosts)
                load.wait_for(40)
            lost, repeated = journal.lost_and_repeated("rabbit")
        messages = f"{lost.total()} and {repeated.total()} of {len(journal.entries('sent'))}"
    name = "`nacosctl roll`" if how is _by_roll else "curl, `sleep 36`, poll"
    own = (seconds - hosts.restarting) / count
    companion = "yes" if starter else "no"
    calls = f"{load.failed} of {load.total}"
    row(nacos.kind, name, companion, count, hosts.restarting / count, own, calls, messages)
    for call in [call for call in load.calls if not call.ok][:10]:
        print(f"A call failed after {call.ended - call.started:.1f} s: {call.body[:200]}")


def quick(nacos: Server) -> None:
    _measure(nacos, _by_roll, 6, starter=True)


def slow(nacos: Server) -> None:
    _measure(nacos, _by_roll, 6, starter=True, down_for=85)


def stock(nacos: Server) -> None:
    _measure(nacos, _by_roll, 2, starter=False)
    _measure(nacos, _by_script, 2, starter=False)


def main() -> None:
    parts, kinds = chosen({"quick": quick, "slow": slow, "stock": stock}, __doc__)
    harm = ("Failed calls", "Lost and repeated messages")
    heading("A roll", "Nacos", "By", "Companion", "Instances", "Restart", "Own time for each", *harm)
    for kind in kinds:
        with Nacos(kind) as nacos, nacosctl:
            for part in parts:
                part(nacos)


if __name__ == "__main__":
    main()
