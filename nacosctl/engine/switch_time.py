"""When a switch was served, which starts the timed wait."""

from nacosctl import clock
from nacosctl.confirm.verdict import Switch
from nacosctl.model.registry import Instance
from nacosctl.model.survey import Survey
from nacosctl.store.claims import CLOCK_MARGIN


def switch_of(survey: Survey, instances: list[Instance], served_at: dict[int, float]) -> Switch:
    """The switch that left the instances so, dated by this process's clock if it was there, else by the journal."""

    def when(instance: Instance) -> float:
        known = survey.journal.instances[instance.id]
        age = max(survey.now - known.served - CLOCK_MARGIN, 0) if known.served else 0
        return served_at.get(known.mark, clock.monotonic() - age)

    # The timed wait protects what went offline; a late arrival does not start it again.
    dated = [instance for instance in instances if not instance.enabled] or instances
    mark = max((survey.journal.instances[instance.id].mark for instance in instances), default=0)
    return Switch(instances, mark, max(map(when, dated), default=0.0))
