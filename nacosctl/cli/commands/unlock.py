from nacosctl.cli.call import Call
from nacosctl.cli.verb import Verb
from nacosctl.flows import cleanup
from nacosctl.output.cleanup import unlocked


def unlock(call: Call) -> None:
    """Free a service's lease, expired or not, and name its holder."""
    scopes, dry_run = call.scopes(), call.settings.dry_run
    call.announce(scopes)
    holders = {scope.service: cleanup.unlock(call.nacos, scope, dry_run) for scope in scopes}
    call.screen.result = unlocked(call.nacos, holders, dry_run)


VERB = Verb("unlock", unlock, ("dry_run",), ["unlock -s orders"])
