"""Every way a command can fail, each with its exit code."""

from collections.abc import Sequence


class Failure(Exception):
    """What happened, what to do about it, and the arguments of the nacosctl command that does that."""

    exit_code = 1
    code = "bug"

    def __init__(self, message: str, hint: str = "", run: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint
        self.run = tuple(run)
        self.way_around = ""  # another command that may work, as long as nothing has been changed

    @property
    def advice(self) -> str:
        return f"{self.way_around} {self.hint}".strip()


class BadUsage(Failure):
    exit_code = 2
    code = "usage"


class NacosFailure(Failure):
    exit_code = 3
    code = "nacos"


class Unavailable(NacosFailure):
    """No answer, or one that another try may improve on."""

    code = "unreachable"


class Denied(NacosFailure):
    code = "denied"


class Refused(Failure):
    exit_code = 4
    code = "refused"


class NotFound(Refused):
    code = "not_found"


class NotAnId(NotFound):
    """A namespace was named by its display name."""


class Locked(Failure):
    exit_code = 5
    code = "locked"


class Superseded(Locked):
    code = "superseded"


class TimedOut(Failure):
    exit_code = 6
    code = "not_confirmed"


class RolledBack(Failure):
    exit_code = 7
    code = "rolled_back"


class PartlyChanged(Failure):
    exit_code = 8
    code = "partly_changed"


class RollStopped(Failure):
    exit_code = 8
    code = "roll_stopped"

    def __init__(self, message: str, hint: str = "", run: Sequence[str] = (), cause: str = "") -> None:
        super().__init__(message, hint, run)
        self.cause = cause  # the message, without how things stand


class Drifted(Failure):
    exit_code = 9
    code = "drift"


class Cancelled(Failure):
    code = "cancelled"

    def __init__(self, signal_number: int) -> None:
        super().__init__("Cancelled.")
        self.exit_code = 128 + signal_number
