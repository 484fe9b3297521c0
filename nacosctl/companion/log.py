"""The companion's logger."""

import logging

log = logging.getLogger("nacosctl.companion")


class FailureLog:
    """Warns once of a failure that is being retried, and again only after it has cleared."""

    def __init__(self, what: str) -> None:
        self._what = what
        self._failing = False

    def failed(self, error: BaseException) -> None:
        if not self._failing:
            log.warning("Cannot %s, and will keep trying: %s", self._what, str(error) or repr(error))
        self._failing = True

    def cleared(self) -> None:
        if self._failing:
            log.info("Can %s again", self._what)
        self._failing = False
