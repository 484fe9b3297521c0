"""What follows a command's result: the dotenv file, the summary and notifications. None changes the exit code."""

import contextlib
import os
import re
from functools import partial
from pathlib import Path

from nacosctl.cli.call import Call
from nacosctl.cli.signals import cancellable
from nacosctl.errors import BadUsage, Cancelled
from nacosctl.output import dotenv, notify, summary
from nacosctl.output.result import Json, Occasion

NOTIFY = "NACOSCTL_NOTIFY"
NOTIFIES_SUCCESS = ("promote", "roll", "rollback")
NOTIFIES_FAILURE = (*NOTIFIES_SUCCESS, "online", "offline", "wait")


def arrange(call: Call, verb: str) -> None:
    settings, screen = call.settings, call.screen
    occasion = Occasion(verb, settings.service, call.origin, settings.reason)
    if settings.dotenv:
        # Emptied now, so that no later job reads what an earlier run left.
        if fault := _write(settings.dotenv, "w", ""):
            raise BadUsage(fault)
        screen.followers.append(lambda document: _write(settings.dotenv, "w", dotenv.lines(document)))
    if settings.summary:
        screen.followers.append(
            lambda document: _write(
                settings.summary, "a", screen.masked(summary.markdown(occasion, document))
            )
        )
    if urls := os.environ.get(NOTIFY, "").strip():
        for url in re.split(r"[\s,]+(?=\w+://)", urls):
            screen.keep_secret(url)
        if verb in NOTIFIES_FAILURE and not settings.dry_run:
            screen.followers.append(partial(_notify, call, urls, occasion))


def _write(path: str, mode: str, content: str) -> str:
    try:
        with Path(path).open(mode, encoding="utf-8", errors="backslashreplace", newline="\n") as file:
            file.write(content)
    except OSError as error:
        return f"Cannot write {path}: {error.strerror}."
    return ""


def _notify(call: Call, urls: str, occasion: Occasion, document: Json) -> str:
    if document["ok"] and not (occasion.verb in NOTIFIES_SUCCESS and call.screen.result.is_news):
        return ""
    with contextlib.suppress(Cancelled), cancellable():
        title, body = map(call.screen.masked, notify.message(occasion, document))
        return notify.send(urls, title, body, document["ok"])
    return "Did not wait for the notification."
