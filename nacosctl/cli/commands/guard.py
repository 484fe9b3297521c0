import contextlib

from nacosctl.cli.call import Call
from nacosctl.cli.verb import Verb
from nacosctl.engine.reader import Scope
from nacosctl.errors import BadUsage, Drifted
from nacosctl.flows import namespace
from nacosctl.flows.guard import Guard
from nacosctl.flows.status import with_registrations
from nacosctl.nacos.parallel import each
from nacosctl.nacos.pushes import Pushes
from nacosctl.output.cleanup import guarded


def guard(call: Call) -> None:
    """Repair drift until stopped, such as an old version that came back online.

    With no service, guard every service of the namespace that has a record.
    """
    settings = call.settings
    if not settings.once and (settings.dry_run or settings.output == "json"):
        raise BadUsage("--dry-run and -o json need --once.")
    named = [] if settings.all else call.scopes(required=False)
    call.announce(named)
    if named:
        found = with_registrations(call.nacos, named)
        named = [found.scopes[service] for service in found.services]
        for note in (*found.notes, *found.doubts):
            call.screen.progress.step(str(note))

    def scopes() -> list[Scope]:
        return named or [
            Scope(service)
            for service in namespace.recorded(call.nacos, namespace.services_in(call.nacos, settings.group))
        ]

    watchman = Guard(call.nacos, call.options(no_wait=True), call.screen.progress)
    if settings.once:
        rounds = each(watchman.once, scopes())
        call.screen.result = guarded(call.nacos, rounds, settings.dry_run)
        if left := [f"{one.service}: {drift.text}" for one in rounds for drift in one.left]:
            raise Drifted("\n".join(left), "See:", ["status"])
        return
    with contextlib.closing(Pushes(call.nacos)) as pushes:
        watchman.forever(scopes, pushes)


VERB = Verb("guard", guard, ("once", "all", "dry_run"), ["guard --all", "guard --once -s orders"])
