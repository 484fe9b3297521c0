"""Keeping an address offline while nothing is registered there, so that its next process comes up offline.

Nacos 2 and later forget a switch a minute after its instance has gone. One that is written after that stays.
"""

from dataclasses import replace

from nacosctl.engine.run import Run
from nacosctl.model.registry import Instance

MARGIN = 5.0


def may_expire(run: Run, gone_for: float) -> bool:
    keeps_switches = run.nacos.has_grpc and run.nacos.product.startswith("Nacos")
    return keeps_switches and gone_for > run.options.switch_expiry - MARGIN


def hold(run: Run, instance: Instance) -> None:
    run.nacos.ask(lambda driver: driver.put(run.service, replace(instance, enabled=False)))


def release(run: Run, instance: Instance) -> None:
    """No route deletes a switch. Left as "online", it cannot keep a later instance at the address from serving."""
    run.nacos.ask(lambda driver: driver.put(run.service, replace(instance, enabled=True)))
