"""Writing a plan's changes, and reading them back from every node. An "ok" alone is not trusted."""

import math
from dataclasses import replace

from nacosctl import clock, words
from nacosctl.engine.reader import Reader
from nacosctl.errors import Denied, NacosFailure, Refused
from nacosctl.model.registry import Listing
from nacosctl.nacos.parallel import both, each
from nacosctl.nacos.probe import probe_nodes
from nacosctl.nacos.transport import Fence
from nacosctl.planning.plan import Plan, Target
from nacosctl.polling import Poll, wait

REWRITE_AFTER = 2.5  # a change takes half a second to show, and a second more to reach other nodes
REWRITES = 4


class Writer:
    def __init__(self, reader: Reader, fence: Fence) -> None:
        self.sent: dict[str, Target] = {}  # these may have changed
        self._reader, self._fence = reader, fence

    def carry_out(self, plan: Plan) -> Listing:
        """What Nacos serves once it serves the plan."""
        written: list[Target] = []
        for wave in plan.waves():
            if written and wave[0].before.enabled and not wave[0].after.enabled:
                self._check_in_place(written, plan)
            each(self._write, wave)
            written += wave
        return self._read_back(list(plan.targets.values()), plan)

    def _check_in_place(self, written: list[Target], plan: Plan) -> None:
        """Nothing goes offline on the strength of a write that was dropped, or found nobody."""
        online = {instance.id for instance in self._read_back(written, plan).instances if instance.enabled}
        if gone := [t.after.address for t in written if t.after.enabled and t.member.id not in online]:
            raise Refused(f"{words.listed(gone)} went away while being put online, so the rest stays online.")

    def _read_back(self, targets: list[Target], plan: Plan) -> Listing:
        nacos, service = self._reader.nacos, self._reader.scope.service
        if nacos.reads_every_node():
            return self._read_lists(targets, plan)
        return both(
            lambda: probe_nodes(nacos, service, self._fence), lambda: self._read_lists(targets, plan)
        )[1]

    def _read_lists(self, targets: list[Target], plan: Plan) -> Listing:
        written, rewrites = clock.monotonic(), 0

        def look() -> Poll[dict[str, Listing]]:
            nonlocal written, rewrites
            began = clock.monotonic()
            self._fence()
            listings = self._reader.listings([(target.after.ip, target.after.port) for target in targets])
            behind = _behind(listings, targets, plan.journal.version_key)
            if behind and began - written > REWRITE_AFTER:
                if rewrites == REWRITES:
                    raise _not_served(behind)
                each(self._write, {t.member.id: t for late in behind.values() for t in late}.values())
                written, rewrites = clock.monotonic(), rewrites + 1
            pause = 0.2 if rewrites else max(0.025, min(clock.monotonic() - began, 0.2))
            return Poll(listings, not behind, pause)

        return self._reader.merged(wait(look, math.inf).state)

    def _write(self, target: Target) -> None:
        earlier = self.sent.get(target.member.id)
        noted = replace(target, member=earlier.member) if earlier else target

        def fence() -> None:
            self._fence()
            self.sent[target.member.id] = noted

        service = self._reader.scope.service
        try:
            self._reader.nacos.ask(lambda driver: driver.update(service, target.before, target.after), fence)
        except Denied:
            if not earlier:
                self.sent.pop(target.member.id, None)
            raise
        self.sent[target.member.id] = noted  # also one that had gone, so that the output says so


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
        return same_tenant and not target.is_met_by(seen)

    behind = {url: [target for target in targets if is_behind(target, url)] for url in views}
    return {url: late for url, late in behind.items() if late}


def _not_served(behind: dict[str, list[Target]]) -> NacosFailure:
    return NacosFailure(
        "\n".join(
            f"Nacos took the write, but {url} does not serve it for {words.listed(t.after.address for t in late)}."
            for url, late in behind.items()
        )
    )
