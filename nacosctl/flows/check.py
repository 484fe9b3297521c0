"""What `status --check` adds on a cluster, where one list may be stale or differ from the next node's."""

from collections.abc import Sequence

from nacosctl import clock
from nacosctl.engine.lasting import REFRESH_LAG, refresh_lists
from nacosctl.engine.nodes import check_nodes
from nacosctl.errors import Denied, Drifted
from nacosctl.model.survey import Survey
from nacosctl.nacos.client import Nacos
from nacosctl.nacos.parallel import each
from nacosctl.nacos.probe import NodeBehind
from nacosctl.planning.drift import held_by_switch, may_be_stale


def look_through(nacos: Nacos, surveys: Sequence[Survey]) -> None:
    """Afterwards the lists are true, so the surveys are to be taken again."""

    def refresh(survey: Survey) -> None:
        try:
            refresh_lists(nacos, survey.service)
        except Denied:
            if held_by_switch(survey):
                raise
            nacos.notes.append(
                f"This account may not refresh the list of {survey.service}, so a lost switch may be hidden."
            )

    if each(refresh, filter(may_be_stale, surveys)):
        clock.sleep(REFRESH_LAG)
    try:
        check_nodes(nacos, [survey.service for survey in surveys])
    except NodeBehind as failure:
        raise Drifted(failure.message, failure.hint) from None
