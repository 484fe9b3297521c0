"""The team's command, once for each instance of a batch."""

from dataclasses import replace

from nacosctl import clock, words
from nacosctl.errors import Cancelled
from nacosctl.flows.roll.rolling import Rolling
from nacosctl.shell import Shell

KEPT_LINES = 20


class Commands:
    def __init__(self, rolling: Rolling) -> None:
        self._rolling = rolling
        self._shells: dict[str, Shell] = {}
        self._deadline = clock.monotonic() + rolling.request.exec_timeout

    def __enter__(self) -> "Commands":
        return self

    def __exit__(self, kind: object, failure: BaseException | None, traceback: object) -> None:
        """Only a cancel ends a command. After any other failure it may as well finish what it has begun."""
        for key, shell in self._shells.items():
            if isinstance(failure, Cancelled):
                shell.end()
                # A process that is still there was not restarted, so the next run need not wait for that.
                slot = self._rolling.roll.slots[key]
                if not (slot.new or slot.old.seen_gone):
                    self._rolling.put(key, slot.failed("its command was cancelled"))
            shell.close()

    def is_running(self, key: str) -> bool:
        return key in self._shells

    def start(self, key: str) -> None:
        rolling = self._rolling
        slot = rolling.roll.slots[key]
        instance = slot.old.instance
        variables = {
            "NACOSCTL_IP": instance.ip,
            "NACOSCTL_PORT": str(instance.port),
            "NACOSCTL_ADDRESS": instance.address,
            "NACOSCTL_PREVIOUS_VERSION": slot.original.version.replace("\0", ""),
        }
        rolling.rollout.progress.step(f"{rolling.run.service}: running the command for {instance.address}")
        rolling.restarted.add(key)
        rolling.rollout.output[key] = []
        self._shells[key] = Shell(rolling.request.command, variables)

    def look(self) -> None:
        rolling = self._rolling
        for key, shell in list(self._shells.items()):
            is_late = shell.exit_code() is None and clock.monotonic() > self._deadline
            if is_late:
                shell.end()
            code, slot = shell.exit_code(), rolling.roll.slots[key]
            if lines := [line[:1000] for line in shell.new_lines()]:
                rolling.rollout.progress.output(slot.old.instance.address, lines)
                rolling.rollout.output[key] = [*rolling.rollout.output[key], *lines][-KEPT_LINES:]
            if code is None and not is_late:
                continue
            self._shells.pop(key).close()
            if is_late:
                limit = words.duration(rolling.request.exec_timeout)
                rolling.put(key, slot.failed(f"its command did not end within {limit} (--exec-timeout)"))
            elif code:
                rolling.put(key, slot.failed(f"its command exited {code}"))
            else:
                rolling.put(key, replace(slot.after("exit 0"), since=int(rolling.run.nacos.now())))
