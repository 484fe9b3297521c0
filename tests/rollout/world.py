"""The planners against a registry in memory, with the journal stored as text between commands."""

from dataclasses import replace
from functools import partial

from nacosctl.model.journal import FORMAT, Journal
from nacosctl.model.observe import observe
from nacosctl.model.registry import Instance, Service
from nacosctl.model.survey import Survey, in_order, member
from nacosctl.planning import by_hand, drift, newcomer, promote_plan, rollback_plan
from nacosctl.planning.plan import check_floor
from nacosctl.planning.releases import ReleaseSettings
from nacosctl.planning.selection import Selection
from nacosctl.protocol import codec
from nacosctl.protocol.reports import ProviderReport

IP = "127.0.0.1"


class World:
    def __init__(self):
        self.instances = {}
        self.reports = {}
        self.text = None
        self.now = 1000
        self.after_each_write = lambda: None

    def add(self, version, *ports, labels=None, **fields):
        metadata = ({"version": version} if version else {}) | (labels or {})
        self.instances |= {port: Instance(IP, port, metadata=metadata, **fields) for port in ports}
        return self

    def blue_green(self):
        return self.add("v1", 1, 2).add("v2", 3, 4, enabled=False)

    def change(self, *ports, **fields):
        self.instances |= {port: replace(self.instances[port], **fields) for port in ports}
        return self

    def remove(self, *ports):
        self.instances = {port: instance for port, instance in self.instances.items() if port not in ports}
        return self

    def report(self, port, process="a" * 12, state="drained", **fields):
        self.reports[port] = {
            process: ProviderReport(ip=IP, port=port, cluster="DEFAULT", state=state, **fields)
        }
        return self

    def survey(self):
        stored = self.text and codec.loads(Journal, self.text)
        members = in_order(
            member(i, "version", self.reports.get(port, {})) for port, i in self.instances.items()
        )
        journal = stored or Journal(FORMAT, "DEFAULT_GROUP", "orders", "version")
        return observe(Survey(Service("DEFAULT_GROUP", "orders"), members, journal, stored, self.now))

    def apply(self, planner, force=False):
        self.now += 1
        plan = planner(self.survey())
        check_floor(plan, force)
        journal = plan.recorded(self.now)
        self.text = codec.dumps(journal)
        self.after_each_write()
        for target in (target for wave in plan.waves() for target in wave):
            self.instances[target.after.port] = target.after
            self.after_each_write()
        for name in plan.targets:
            journal.instances[name] = replace(
                journal.instances[name], served=journal.instances[name].served or self.now
            )
        self.text = codec.dumps(replace(journal, writing=False))
        return plan

    def settle(self):
        journal = self.survey().journal
        journal.settle_release()
        self.text = codec.dumps(journal)

    def promote(self, version=None, steps=(100,), pipeline="", by_weight=False):
        version = version or newcomer.find(self.survey(), pipeline)
        goal = promote_plan.Goal(version, ReleaseSettings(pipeline), by_weight)
        for step in [s for s in steps if s >= promote_plan.reached(self.survey(), version)]:
            self.apply(partial(promote_plan.bring_online, goal=goal, step=step))
            self.apply(partial(promote_plan.take_offline, goal=goal, step=step))
        self.settle()
        return self

    def rollback(self, only=None, to=None, force=False):
        survey = self.survey()
        undo = rollback_plan.to_version(survey, to, "") if to else rollback_plan.last_release(survey, only)
        if undo:
            undo = replace(undo, force=force)
            self.apply(partial(rollback_plan.bring_back, undo=undo), force)
            self.apply(partial(rollback_plan.take_out, undo=undo), force)
            self.settle()
        return self

    def online(self, version=None, *ports, cluster=None):
        self.apply(
            lambda survey: by_hand.online(survey, _selection(version, ports, cluster), ReleaseSettings())
        )
        return self

    def offline(self, version=None, *ports, cluster=None, force=False):
        self.apply(
            lambda survey: by_hand.offline(survey, _selection(version, ports, cluster), ReleaseSettings()),
            force,
        )
        return self

    def weight(self, version, value):
        self.apply(lambda survey: by_hand.weight(survey, Selection(version), value))
        return self

    def guard(self):
        self.apply(drift.repair)
        return self

    def drift(self):
        return [one.kind for one in drift.find_drift(self.survey())]

    def serving(self):
        return {port for port, instance in self.instances.items() if instance.serving}

    def states(self):
        return self.survey().journal.intent().versions


def _selection(version, ports, cluster):
    return Selection(version, [(IP, port) for port in ports], cluster)
