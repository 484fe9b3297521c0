"""The plans of `promote`: each step in two halves. Pure."""

import itertools
from dataclasses import dataclass, replace

from nacosctl import words
from nacosctl.errors import Refused, Superseded
from nacosctl.model.survey import Member, Survey
from nacosctl.planning import missing, releases, shares
from nacosctl.planning.newcomer import unready
from nacosctl.planning.plan import Plan
from nacosctl.planning.releases import ReleaseSettings

BOTH = 0  # the step at which both versions serve with their own weights
ALL = 100


@dataclass(frozen=True)
class Goal:
    version: str
    settings: ReleaseSettings
    by_weight: bool = False
    ignore_weights: tuple[str, ...] = ()  # the consumers that keep it from going by weight


def reached(survey: Survey, version: str) -> int:
    """The share that an earlier run has given the version."""
    release = survey.journal.releasing(version)
    if release and survey.journal.is_on(version):
        return release.share if release.phase == "open" else ALL
    return ALL if survey.enabled_versions() == [version] and survey.journal.is_on(version) else BOTH


def bring_online(survey: Survey, goal: Goal, step: int) -> Plan:
    """The first half of a step: nothing goes offline."""
    plan = _step(survey, goal, step)
    plan.targets = {name: target for name, target in plan.targets.items() if target.after.enabled}
    return plan


def take_offline(survey: Survey, goal: Goal, step: int) -> Plan:
    """The second half, once consumers have the first."""
    plan = _step(survey, goal, step)
    if step == ALL:
        for name in survey.enabled_versions():
            if name != goal.version and plan.journal.is_on(name):
                releases.put_on_standby(plan, name, goal.settings)
        release = plan.journal.releasing(goal.version)
        if release and release.phase == "open":
            for name in release.replaces:
                releases.put_on_standby(plan, name, goal.settings)
            plan.journal.move_release("old offline")
        releases.make_sole(plan, goal.version)
        plan.own_versions.update(release.replaces if release else ())
    return plan


def declare(survey: Survey, goal: Goal) -> Plan:
    """Only the record: from here on, a rollback means this release and not the one before it."""
    plan = Plan(survey)
    _open_release(plan, goal)
    return plan


def drop(survey: Survey, settings: ReleaseSettings) -> Plan:
    """For a service that the new version no longer registers."""
    plan = Plan(survey)
    plan.take_offline(survey.members)
    for name in filter(plan.journal.is_on, survey.by_version):
        releases.put_on_standby(plan, name, settings)
    return plan


def _step(survey: Survey, goal: Goal, step: int) -> Plan:
    if reached(survey, goal.version) > step:
        raise Superseded(
            f"Another run has taken {goal.version} further.", "See where things stand:", ["status"]
        )
    new = survey.ready(goal.version)
    if not new:
        if not survey.of(goal.version):
            raise missing.no_version(survey, goal.version)
        raise Refused(unready(survey, goal.version, 1) + ".")
    plan = Plan(survey)
    _open_release(plan, goal)
    _reach(plan, goal, step)
    if step == ALL:
        _serve(plan, new)
        # A newcomer that has never served is left alone: there is nothing to wait for.
        others = [name for name in survey.by_version if name != goal.version]
        release = plan.journal.releasing(goal.version)
        replaced = {*survey.enabled_versions(), *(release.replaces if release else ())}
        plan.take_offline(survey.of(*(name for name in others if name in replaced)))
        plan.return_lent_weights()
    else:
        _split(plan, goal, step, new)
    if left := [
        m.instance.address
        for m in survey.of(goal.version)
        if m.id not in plan.targets and not m.instance.enabled
    ]:
        plan.notes.append(f"Left offline, as taken out, unhealthy or of weight 0: {words.listed(left)}.")
    if survey.of("") and "" in survey.enabled_versions():
        plan.notes.append(f"Instances with no '{plan.journal.version_key}' label count as an old version.")
    if survey.hidden:
        plan.notes.append(missing.hidden_note(survey))
    return plan


def _open_release(plan: Plan, goal: Goal) -> None:
    journal, version = plan.journal, goal.version
    others = releases.live_others(plan, version)
    last, own = journal.release, journal.releasing(version)
    if last and last.phase == "open" and version in last.replaces and last.version in others:
        raise Refused(f"{last.version} is replacing {version}.", "To return to it:", ["rollback"])
    if own and own.phase == "open":
        journal.release = replace(own, replaces=sorted({*own.replaces, *others}))
    elif others or not journal.is_on(version):
        releases.begin(plan, version, others, goal.settings)
        plan.journal.roll = None
    journal.forget_attempt(goal.settings.pipeline)
    plan.owns_release = True


def _reach(plan: Plan, goal: Goal, step: int) -> None:
    journal, version = plan.journal, goal.version
    release = journal.releasing(version)
    if release and release.phase == "open":
        baked = release.baked if release.share == step else 0
        journal.release = replace(release, share=step, baked=baked, pipeline=goal.settings.pipeline)
    journal.move(version, "go live" if step == ALL else "step", plan.survey.now)
    plan.own_versions.add(version)


def _serve(plan: Plan, members: list[Member]) -> None:
    for member in members:
        plan.put(member, "online")


def _split(plan: Plan, goal: Goal, step: int, new: list[Member]) -> None:
    survey, release = plan.survey, plan.journal.releasing(goal.version)
    old = survey.ready(*release.replaces) if release else []
    if not old:
        raise Refused(
            f"No other version serves {survey.service}, so there is no share to split.",
            "Leave out the steps.",
        )
    if step == BOTH:
        _serve(plan, new)
        plan.return_lent_weights()
    elif goal.by_weight:
        weights = shares.by_weight(_own_weights(survey, new), _own_weights(survey, old), step)
        _refuse_overshoot(
            shares.share(sum(weights[0]), sum(weights[1])), step, goal, "Take a larger first step."
        )
        for member, weight in zip(new + old, weights[0] + weights[1], strict=True):
            plan.put(member, "online", float(weight), lent=True)
    else:
        counts = shares.by_instances(len(new), len(old), step)
        who = words.listed(goal.ignore_weights, 5)
        hint = (
            f"A step is whole instances, since these may not honour weights: {who}. Take a larger first step."
        )
        _refuse_overshoot(shares.share(*counts), step, goal, hint)
        for members, count in zip((new, old), counts, strict=True):
            spread = _spread(members)
            _serve(plan, spread[:count])
            plan.take_offline(m for m in spread[count:])


def _refuse_overshoot(actual: float, step: int, goal: Goal, hint: str) -> None:
    if shares.overshoots(actual, step):
        raise Refused(
            f"The smallest share that {goal.version} can get is {actual:.0f}%, far more than {step}%.", hint
        )


def _own_weights(survey: Survey, members: list[Member]) -> list[float]:
    return [survey.known(member).weight or member.instance.weight for member in members]


def _spread(members: list[Member]) -> list[Member]:
    """Those already online first, so that a repeat changes nothing; and cluster by cluster in turn."""
    clusters: dict[str, list[Member]] = {}
    for member in members:
        clusters.setdefault(member.instance.cluster, []).append(member)
    in_turn = [member for row in itertools.zip_longest(*clusters.values()) for member in row if member]
    return sorted(in_turn, key=lambda member: not member.instance.enabled)
