"""`unlock` and `forget`: removing what nacosctl stores."""

from nacosctl.engine.options import Options
from nacosctl.engine.reader import Scope
from nacosctl.flows.status import survey_of
from nacosctl.model.registry import Service
from nacosctl.nacos.client import Nacos
from nacosctl.store.claims import Claims
from nacosctl.store.configs import Configs
from nacosctl.store.lease import Lease
from nacosctl.store.record import Record


def unlock(nacos: Nacos, scope: Scope, dry_run: bool) -> list[str]:
    """The holders of the claims that were removed."""
    claims = Claims(nacos, scope.service)
    found = claims.all()
    if not found:
        survey_of(nacos, scope)  # a mistyped name is not "already unlocked"
    if not dry_run:
        for claim_id in found:
            Configs(nacos).delete(claim_id)
    return [claim.holder + ("" if claims.is_live(claim) else ", expired") for claim in found.values()]


def forget(nacos: Nacos, service: Service, options: Options) -> list[str]:
    """The ids of the configs that were deleted."""
    record = Record(nacos, service)
    stored = record.stored()
    if options.dry_run or not stored:
        return stored
    held = Lease(nacos, service, str(options.origin))
    with held.held(options.timeout):
        for data_id in stored:
            held.keep()
            record.delete(data_id)
    return stored
