"""Notifications through Apprise. Their URLs hold tokens, so no message here quotes one, or an error that might."""

import contextlib
import logging
import threading
import time
from typing import Any

from nacosctl import words
from nacosctl.output import text
from nacosctl.output.result import Json, Occasion, result_word, story

PATIENCE = 5.0


def message(occasion: Occasion, document: Json) -> tuple[str, str]:
    result = result_word(document).replace("_", " ")
    title = f"{words.listed(occasion.services, 3)}: {occasion.verb} " + (
        result if document["ok"] else f"failed ({result})"
    )
    return text.literal(title), text.literal("\n".join(story(occasion, document)), lines=True)


def send(urls: str, title: str, body: str, ok: bool) -> str:
    """To all at once. Returns what went wrong, if anything."""
    try:
        import apprise
    except ImportError:
        return "No notification was sent: nacosctl was installed without its 'notify' extra."
    logging.getLogger("apprise").disabled = True
    receivers = apprise.Apprise()
    faults = [] if receivers.add(urls) else ["a URL is not one that Apprise knows"]
    kind = apprise.NotifyType.SUCCESS if ok else apprise.NotifyType.FAILURE
    delivered: set[threading.Thread] = set()

    def deliver(receiver: Any) -> None:
        with contextlib.suppress(Exception):
            if apprise.Apprise(receiver).notify(body, title, kind, body_format=apprise.NotifyFormat.TEXT):
                delivered.add(threading.current_thread())

    threads = {
        threading.Thread(target=deliver, args=[receiver], daemon=True): receiver.service_name
        for receiver in receivers
    }
    for thread in threads:
        thread.start()
    deadline = time.monotonic() + PATIENCE
    for thread, name in threads.items():
        thread.join(max(deadline - time.monotonic(), 0))
        if thread not in delivered:
            faults.append(
                f"{name} did not " + (f"answer in {PATIENCE:g}s" if thread.is_alive() else "accept it")
            )
    return f"A notification failed: {'; '.join(faults)}." if faults else ""
