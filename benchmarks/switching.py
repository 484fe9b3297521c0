"""nacosctl beside curl + sleep: real Spring applications under load, the old version killed on return."""

import contextlib
import time
from collections.abc import Callable, Iterator

from benchmarks.measure import chosen, curl_loop, finish, fresh, heading, row, spread, switch_call
from testbed import spring
from testbed.cli import Nacosctl
from testbed.load import Load
from testbed.nacos import Nacos
from testbed.process import wait_until
from testbed.registry import Registry
from testbed.server import Server
from testbed.together import together

SWITCHES = 20
NO_CACHE = {"spring.cloud.loadbalancer.cache.enabled": False}
nacosctl = Nacosctl()


def beside_sleep(nacos: Server) -> None:
    heading("One release", "Consumer", "Switched by", "Seconds", "Failed calls")
    for consumer, sleeps in (
        ("stock", (0, 5, 20, 36)),
        ("stock, cache off", (0, 1)),
        ("companion", (0, 1, 5, 20, 36)),
    ):
        for sleep in (*sleeps, None):
            how = "`nacosctl promote`" if sleep is None else f"curl + sleep {sleep}"
            row(consumer, how, *_one_release(nacos, consumer, sleep))


def _one_release(nacos: Server, kind: str, sleep: int | None) -> tuple[float, int]:
    service, starter = fresh("orders"), kind == "companion"
    old = spring.provider(nacos, service, "v1", starter=starter)
    new = spring.provider(nacos, service, "v2", starter=starter, enabled=False)
    consumer = spring.consumer(
        nacos, service, starter=starter, properties=NO_CACHE if "off" in kind else None
    )
    with together(old, new, consumer), Load(consumer.url) as load:
        load.wait_for(40 if starter else 1)  # the first call fills a stock cache: the worst moment
        if sleep is None:
            seconds = finish(nacosctl.start(nacos, service, "promote")).seconds
        else:
            calls = [
                switch_call(nacos, service, new.port, True),
                switch_call(nacos, service, old.port, False),
            ]
            seconds = curl_loop(nacos, calls, then=f"sleep {sleep}")
        old.process.kill()
        wait_until(lambda: all(call.ok for call in load.wait_for(20)), "calls to succeed again")
    return seconds, load.failed


def with_companions(nacos: Server) -> None:
    service = fresh("orders")
    times: dict[str, list[float]] = {}

    def run(name: str, *arguments: str) -> float:
        began = time.time()
        invocation = nacosctl.start(nacos, service, *arguments, "--require-confirmed")
        times.setdefault(name, []).append(finish(invocation).seconds)
        return began

    with _versions(nacos, service) as deploy, spring.consumer(nacos, service) as consumer:
        live, name = deploy(True)
        with Load(consumer.url, limit=3600) as load:
            load.wait_for(200)
            for _ in range(SWITCHES):
                new, new_name = deploy(False)
                run("`promote`", "promote")
                began = run("`rollback`", "rollback")
                last_call = new.stats()["last_call"] - began
                times.setdefault("from the start of `rollback` to the bad version's last call", []).append(
                    last_call
                )
                run("`promote`", "promote", "--version", new_name)
                live.process.kill()
                live, name = deploy(False)
                run("`online`", "online", "--version", name)
                run("`offline`", "offline", "--version", new_name)
                new.process.kill()
                load.wait_for(20)
    heading(
        f"{SWITCHES} rounds with the companion: {load.failed} failed calls of {load.total}", "", "Seconds"
    )
    for what, seconds in times.items():
        row(what, spread(seconds))


@contextlib.contextmanager
def _versions(nacos: Server, service: str) -> Iterator[Callable[..., tuple[spring.Sample, str]]]:
    numbers = iter(range(1, 1000))
    with contextlib.ExitStack() as stack:

        def deploy(enabled: bool, *extras: str) -> tuple[spring.Sample, str]:
            name = f"v{next(numbers)}"
            application = stack.enter_context(
                spring.provider(nacos, service, name, enabled=enabled, extras=extras)
            )
            application.stats()  # a version that has been checked is warm
            finish(nacosctl.start(nacos, service, "wait", "--ready", "--version", name))
            time.sleep(1)  # its first report
            return application, name

        yield deploy


def unattended(nacos: Server) -> None:
    heading("Unattended", "", "Seconds")
    service, registry = fresh("orders"), Registry(nacos)
    with _versions(nacos, service) as deploy, spring.consumer(nacos, service) as consumer:
        (old, _), _ = deploy(True), deploy(False, "Broken")
        exposed = []
        for _ in range(5):
            with Load(f"{consumer.url}?order=1") as load:
                load.wait_for(80)
                gate = ("--version", "v2", "--steps", "10", "--bake", "2m", "--max-error-rate", "1%")
                finish(nacosctl.start(nacos, service, "promote", *gate), code=7)
            failed = [call.started for call in load.calls if not call.ok]
            exposed.append(max(failed) - min(failed))
        row("first to last call of a version that answers 500, at a 10% step", spread(exposed))

        deploy(False)
        finish(nacosctl.start(nacos, service, "promote"))
        guard = nacosctl.start(nacos, service, "guard", as_json=False)
        revived = []
        for _ in range(10):
            time.sleep(2.3)
            began = time.monotonic()
            registry.update(service, "127.0.0.1", old.port, enabled=True)
            wait_until(lambda: old.address in registry.serving(service), "the revival")
            wait_until(lambda: old.address not in registry.serving(service), "the repair")
            revived.append(time.monotonic() - began)
        guard.process.kill()
        row("from the revival of an old instance until `guard` has it out of the list", spread(revived))


def main() -> None:
    parts, kinds = chosen(
        {"sleep": beside_sleep, "companions": with_companions, "unattended": unattended}, __doc__
    )
    with Nacos(kinds[-1]) as nacos, nacosctl:
        for part in parts:
            part(nacos)


if __name__ == "__main__":
    main()
