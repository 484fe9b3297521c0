"""`guard`: repairing drift, once or for as long as it runs."""

import contextlib
import math
from collections.abc import Callable
from dataclasses import dataclass, field

from nacosctl import clock, words
from nacosctl.engine import lasting
from nacosctl.engine.options import Options
from nacosctl.engine.progress import Progress
from nacosctl.engine.reader import Scope
from nacosctl.engine.run import Run
from nacosctl.errors import Cancelled, Failure, Locked
from nacosctl.model.registry import Service
from nacosctl.model.survey import Survey
from nacosctl.nacos.client import Nacos
from nacosctl.nacos.parallel import WIDTH, each
from nacosctl.nacos.pushes import Pushes
from nacosctl.planning import drift
from nacosctl.planning.drift import Drift

POLL = 1.0
POLL_BEHIND_PUSHES = 3.0  # an instance that registers offline causes no push on some servers
LOOKS_A_SECOND = 25
LONGEST_ROUND = 10.0
BLIND_AFTER = 15.0  # in a longer gap, an instance may have come online and been taken out


@dataclass
class Watcher:
    """Remembers which instances it saw register offline: nobody can have taken those out."""

    born_offline: set[str] = field(default_factory=set)
    renewed_at: float = -math.inf
    _enabled: dict[tuple[str, str], bool] | None = None  # by id and version, as last seen
    _taken_out: dict[tuple[str, str], None] = field(default_factory=dict)
    _seen_at: float = 0

    def see(self, survey: Survey, now: float) -> None:
        before = self._enabled if now - self._seen_at < BLIND_AFTER else None
        self._enabled = {(member.id, member.version): member.instance.enabled for member in survey.members}
        self._seen_at = now
        for key, enabled in self._enabled.items():
            if enabled:
                self._taken_out.pop(key, None)
            elif before is None or before.get(key):
                # Kept while it is away: a reconnect does not make it a new process.
                self._taken_out[key] = None
        self._taken_out = dict.fromkeys(list(self._taken_out)[-10_000:])
        self.born_offline = {
            key[0] for key, enabled in self._enabled.items() if not enabled and key not in self._taken_out
        }


@dataclass(frozen=True)
class Round:
    service: Service
    repaired: list[str]
    left: list[Drift]


class Guard:
    def __init__(self, nacos: Nacos, options: Options, progress: Progress) -> None:
        self._nacos, self._options, self._progress = nacos, options, progress
        self._watchers: dict[Service, Watcher] = {}
        self._said: dict[Service | None, set[str]] = {}

    def once(self, scope: Scope) -> Round:
        run = Run(self._nacos, scope, self._options, self._progress)
        run.survey()
        lasting.renew_and_look(run)
        return self._repair(run)

    def _repair(self, run: Run) -> Round:
        watcher = self._watchers.setdefault(run.service, Watcher())
        survey = run.seen or run.survey()
        watcher.see(survey, clock.monotonic())
        plan = drift.repair(survey, watcher.born_offline)
        if plan.changes and not self._options.dry_run:
            # Planned again under the lease, so a rollout that is in mid-step is never fought.
            run.apply(lambda fresh: drift.repair(fresh, watcher.born_offline))
            run.close("done")
            assert run.plan and run.seen
            plan, survey = run.plan, run.seen
            watcher.see(survey, clock.monotonic())
        return Round(run.service, plan.describe(), drift.find_drift(survey, watcher.born_offline))

    def forever(self, scopes: Callable[[], list[Scope]], pushes: Pushes) -> None:
        while True:
            try:
                self._patrol(scopes(), pushes)
                self._say(None, set())
            except Cancelled:
                raise
            except Failure as failure:
                self._say(None, {failure.message})
                clock.sleep(POLL)

    def _patrol(self, scopes: list[Scope], pushes: Pushes) -> None:
        """One look at each service, spread over the round, and in between at any that has had a push."""
        self._watchers = {s.service: self._watchers.get(s.service, Watcher()) for s in scopes}
        shortest = POLL_BEHIND_PUSHES if pushes.follow(list(self._watchers)) else POLL
        seconds = min(max(shortest, len(scopes) / LOOKS_A_SECOND), LONGEST_ROUND)
        batches = [scopes[start : start + WIDTH] for start in range(0, len(scopes) or 1, WIDTH)]
        for batch in batches:
            end = clock.monotonic() + seconds / len(batches)
            changed = pushes.changed(within=0)
            each(self._tend, [scope for scope in scopes if scope.service in changed or scope in batch])
            self._progress.waiting(f"Guarding {words.count(len(scopes), 'service')}")
            while (left := end - clock.monotonic()) > 0:
                changed = pushes.changed(within=left)
                each(self._tend, [scope for scope in scopes if scope.service in changed])

    def _tend(self, scope: Scope) -> None:
        try:
            run = Run(self._nacos, scope, self._options, self._progress)
            found = self._repair(run)
            self._renew_if_due(run, found)
            news = {f"{scope.service}: left as it is: {one.text}" for one in found.left}
        except Cancelled:
            raise
        except Failure as failure:
            news = {f"{scope.service}: {failure.message}"}
        self._say(scope.service, news)

    def _renew_if_due(self, run: Run, found: Round) -> None:
        watcher, now = self._watchers[run.service], clock.monotonic()
        # After a repair the run has ended, and the next round will do.
        if not found.repaired and now - watcher.renewed_at >= max(self._options.switch_expiry / 2, POLL):
            watcher.renewed_at = now
            with contextlib.suppress(Locked):
                lasting.renew(run, patience=0)

    def _say(self, service: Service | None, news: set[str]) -> None:
        for text in sorted(news - self._said.get(service, set())):
            self._progress.step(text)
        self._said[service] = news
