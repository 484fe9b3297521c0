"""The result of a switch or a wait, whether it succeeded or not."""

from collections.abc import Iterator, Mapping

from rich.text import Text

from nacosctl import clock, words
from nacosctl.confirm.safety import Safety
from nacosctl.engine.rollout import Rollout
from nacosctl.engine.run import Run
from nacosctl.flows.status import assess
from nacosctl.model.registry import Service
from nacosctl.output import roll, text, verdicts
from nacosctl.output.result import (
    Block,
    Json,
    Result,
    View,
    consumer_json,
    instance_json,
    server_json,
    service_json,
    standing_json,
)
from nacosctl.output.safety import safety_json, safety_notes, stoppable
from nacosctl.planning.drift import dependence
from nacosctl.planning.plan import Target
from nacosctl.planning.versions import failed_work


def outcome(rollout: Rollout) -> Result:
    heard = rollout.answers()
    changes = _changes(rollout)
    notes = _notes(rollout, heard)
    seconds = clock.monotonic() - rollout.started
    dry_run = rollout.options.dry_run
    sentence = _sentence(rollout, list(heard.values()))

    def blocks(view: View) -> Iterator[Block]:
        if dry_run and changes:
            yield _plan_table(changes, len(heard) > 1)
        tables = list(verdicts.tables(heard))
        if rollout.roll:
            tables[:0] = Text(), roll.table(rollout.roll, rollout.batches if dry_run else ())
        yield from tables + [Text()] * bool(tables)
        yield from map(text.note, notes)

    def conclusion() -> Iterator[Block]:
        if dry_run and rollout.roll:
            yield text.plain(
                f"Dry run: no command was run, and nothing was changed. Then: {rollout.headline}"
            )
        elif dry_run:
            yield text.plain(
                f"Dry run: {words.count(len(changes), 'change')} planned, none made. Then: {rollout.headline}"
            )
        else:
            detail = "; ".join(
                filter(
                    None, [f"{seconds:.1f}s", "nothing to change" * _no_op(rollout), verdicts.summary(heard)]
                )
            )
            yield text.plain(f"Took {detail}.", "dim")
            yield text.plain(f"{rollout.headline}{sentence}", "bold green")

    document = server_json(rollout.nacos) | {
        "message": None if dry_run else rollout.headline + sentence,
        "dry_run": dry_run,
        "seconds": round(seconds, 2),
        "services": [standing_json(assess(run.seen, [])) for run in rollout.runs if run.seen],
        "changes": [_change_json(service, target) for service, target in changes],
        "instances": [
            instance_json(run.service, m) for run in rollout.runs if run.seen for m in run.seen.members
        ],
        "hidden": sum(run.seen.hidden for run in rollout.runs if run.seen),
        "consumers": [
            consumer_json(service, row.consumer, row.state, row.reason) | {"seconds": round(row.seconds, 2)}
            for service, verdict in heard.items()
            for row in verdict.consumers
        ],
        "drains": [
            service_json(service)
            | {
                "ip": row.instance.ip,
                "port": row.instance.port,
                "state": row.state,
                "reason": row.reason or None,
            }
            for service, verdict in heard.items()
            for row in verdict.drains
        ],
        "safe_to_stop": safety_json(list(heard.values()), is_final=rollout.has_answer),
        "notes": notes,
    }
    if rollout.roll:
        document["roll"] = roll.roll_json(rollout.roll, rollout.batches, rollout.output)
    is_news = bool(changes or rollout.roll) or any(map(_moved, rollout.runs))
    return Result(document, blocks, conclusion, is_news)


def _moved(run: Run) -> bool:
    """A repeat that only finishes the waiting moves the release too."""
    return bool(
        run.rehearsed and run.seen and run.rehearsed[0].survey.journal.release != run.seen.journal.release
    )


def _changes(rollout: Rollout) -> list[tuple[Service, Target]]:
    if rollout.options.dry_run:
        return [
            (run.service, t)
            for run in rollout.runs
            for plan in run.rehearsed
            for wave in plan.waves()
            for t in wave
        ]
    return [
        (run.service, target) for run in rollout.runs for target in run.writer.sent.values() if target.changes
    ]


def _no_op(rollout: Rollout) -> bool:
    return any(run.plan and run.plan.targets for run in rollout.runs) and not any(
        run.writer.sent for run in rollout.runs
    )


def _sentence(rollout: Rollout, answers: list[Safety]) -> str:
    sent = [target for run in rollout.runs for target in run.writer.sent.values()]
    if not rollout.has_answer:
        went_offline = any(target.before.enabled and not target.after.enabled for target in sent)
        return " Did not wait: consumers may still call it." * went_offline
    standby = {
        row.member.version
        for run in rollout.runs
        for row in run.confirmation.safety.drains
        if run.seen and run.seen.journal.state(row.member.version) == "standby"
    }
    names = stoppable(answers)
    cost = f" Stopping {words.labels(sorted(standby))} gives up the standby that a rollback needs." * bool(
        standby
    )
    return f" Safe to stop: {words.listed(names, 4)}.{cost}" if names else ""


def _notes(rollout: Rollout, heard: Mapping[Service, Safety]) -> list[str]:
    notes = [*rollout.notes, *rollout.found.notes]
    for run in rollout.runs:
        plans = run.rehearsed[-1:] if rollout.options.dry_run else [run.plan]
        found = [note for plan in plans if plan for note in plan.notes] + sorted(run.confirmation.notes)
        present = {member.id for member in run.seen.members} if run.seen else set()
        if gone := [target.after.address for name, target in run.writer.sent.items() if name not in present]:
            found.append(f"No longer registered: {words.listed(gone)}.")
        found += safety_notes(heard[run.service])
        found += [] if rollout.options.dry_run or not run.seen else failed_work(run.seen)
        found += [note] if run.seen and (note := dependence(run.seen)) else []
        notes += [f"{run.service}: {note}" if len(heard) > 1 else note for note in found]
    if rollout.options.no_record:
        notes.append(
            "The record was not updated, so guard and companions may undo this. Repeat it without --no-record."
        )
    notes += rollout.nacos.unchecked
    return list(dict.fromkeys(notes))


def _plan_table(changes: list[tuple[Service, Target]], several: bool) -> Block:
    def change(target: Target) -> str:
        before, after = target.before, target.after
        flipped = ("offline -> online" if after.enabled else "online -> offline") * (
            before.enabled != after.enabled
        )
        weighed = f"weight {before.weight:g} -> {after.weight:g}" * (before.weight != after.weight)
        return ", ".join(filter(None, [flipped, weighed]))

    return text.table(
        ("SERVICE", "INSTANCE", "CLUSTER", "VERSION", "CHANGE"),
        (
            (str(s) * several, t.after.address, t.after.cluster, words.label(t.member.version), change(t))
            for s, t in changes
        ),
    )


def _change_json(service: Service, target: Target) -> Json:
    after = target.after
    return instance_json(service, target.member) | {
        "enabled": after.enabled,
        "weight": after.weight,
        "before": {"enabled": target.before.enabled, "weight": target.before.weight},
    }
