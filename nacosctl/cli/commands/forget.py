from nacosctl.cli.call import Call
from nacosctl.cli.verb import Verb
from nacosctl.flows import cleanup
from nacosctl.output.cleanup import forgotten


def forget(call: Call) -> None:
    """Delete a service's record: its intent, its history and the way back. Instances stay as they are."""
    scopes, options = call.scopes(), call.options()
    call.announce(scopes)
    deleted = {scope.service: cleanup.forget(call.nacos, scope.service, options) for scope in scopes}
    call.screen.result = forgotten(call.nacos, deleted, options.dry_run)


VERB = Verb("forget", forget, ("dry_run", "timeout"), ["forget -s orders"])
