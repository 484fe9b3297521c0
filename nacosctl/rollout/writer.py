"""Writing a plan's changes, and reading them back from every node. An "ok" alone is not trusted."""

import time
from collections.abc import Callable
from dataclasses import replace

from nacosctl import words
from nacosctl.confirm.wait import Look, wait
from nacosctl.errors import NacosFailure
from nacosctl.nacos.driver import Driver
from nacosctl.nacos.model import Listing
from nacosctl.nacos.parallel import each
from nacosctl.rollout.plan import Plan, Target
from nacosctl.rollout.reader import Reader

READ_BACK = 12.0
REWRITE_AFTER = 2.5  # a change takes half a second to show, and a second more to reach other nodes


class Writer:
    def __init__(self, reader: Reader, still_mine: Callable[[], None]) -> None:
        self.sent: dict[str, Target] = {}  # these may have changed
        self._reader, self._still_mine = reader, still_mine

    def carry_out(self, plan: Plan) -> None:
        for wave in plan.waves():
            each(self._write, wave)
            if any(target.after.enabled for target in wave) and any(
                not t.after.enabled for t in plan.changes
            ):
                # Nothing goes offline on the strength of a write that may have been dropped.
                self.read_back(wave, plan.journal.version_key)
        if plan.changes or len(self._reader.nacos.nodes) > 1:
            self.read_back(list(plan.targets.values()), plan.journal.version_key)

    def read_back(self, targets: list[Target], version_key: str) -> None:
        written = time.monotonic()

        def look() -> Look[dict[str, list[Target]]]:
            nonlocal written
            began = time.monotonic()
            self._still_mine()
            listings = self._reader.listings([(target.after.ip, target.after.port) for target in targets])
            behind = _behind(listings, targets, version_key)
            if behind and began - written > REWRITE_AFTER:
                each(self._write, {t.member.id: t for late in behind.values() for t in late}.values())
                written = time.monotonic()
            return Look(behind, not behind, pause=max(0.02, min(time.monotonic() - began, 0.2)))

        behind = wait(look, time.monotonic() + READ_BACK).state
        if behind:
            raise NacosFailure(
                "\n".join(
                    f"{url} took the write but does not serve it for {words.listed(t.after.address for t in late)}."
                    for url, late in behind.items()
                )
            )

    def _write(self, target: Target) -> None:
        def write(driver: Driver) -> None:
            self._still_mine()
            driver.update(self._reader.scope.service, target.before, target.after)

        earlier = self.sent.get(target.member.id)
        self.sent[target.member.id] = replace(target, member=earlier.member) if earlier else target
        try:
            self._reader.nacos.ask(write)
        except NacosFailure as error:
            if error.code == "denied" and not earlier:
                del self.sent[target.member.id]
            raise


def _behind(listings: dict[str, Listing], targets: list[Target], version_key: str) -> dict[str, list[Target]]:
    """Per node, the targets that it does not serve yet. One that has gone, or whose address has passed to
    another version, is no longer ours to write."""
    views = {
        url: {instance.id: instance for instance in listing.instances} for url, listing in listings.items()
    }
    registered = {name for view in views.values() for name in view}

    def is_behind(target: Target, url: str) -> bool:
        seen = views[url].get(target.member.id)
        if not seen:
            return target.after.enabled and target.member.id in registered
        same_tenant = seen.metadata.get(version_key) == target.before.metadata.get(version_key)
        return same_tenant and replace(target, member=replace(target.member, instance=seen)).changes

    behind = {url: [target for target in targets if is_behind(target, url)] for url in views}
    return {url: late for url, late in behind.items() if late}
