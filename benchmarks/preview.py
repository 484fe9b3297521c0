"""A preview through a real gateway and two further hops: how soon it is usable, and who reaches it.

    python -m benchmarks.preview [--tagged 1000] [--others 10000] [--server shared.json]

Tagged and other calls run at the same time, through every Spring client. What untagged calls cost is in
starter_overhead and python_overhead.
"""

import argparse
import secrets
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from benchmarks.measure import finish, heading, row, spread
from nacosctl.protocol.preview import HEADER, PROVEN
from testbed import shared
from testbed.chain import Chain
from testbed.cli import Nacosctl
from testbed.nacos import Nacos

ROUNDS = 7


def begin(chain: Chain, nacosctl: Nacosctl) -> tuple[str, float]:
    """The secret, and the seconds from the command's start to its exit. The next call must reach the preview."""
    command = nacosctl.start(chain.nacos, "", "preview", *chain.services, "--version", "v2")
    seconds = finish(command).seconds
    secret = command.json["header"]["value"]
    if (reached := chain.versions(1, {HEADER: secret})) != {"v2 v2": 1}:
        sys.exit(f"The first tagged call reached {reached}.")
    time.sleep(1)
    return secret, seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tagged", type=int, default=1000)
    parser.add_argument("--others", type=int, default=10_000)
    parser.add_argument("--server", type=Path, help="the file of `python -m testbed`, to use its Nacos 3.1")
    arguments = parser.parse_args()
    with ExitStack() as stack:
        nacos = (
            shared.read(arguments.server)["3.1"] if arguments.server else stack.enter_context(Nacos("3.1"))
        )
        chain, nacosctl = stack.enter_context(Chain(nacos).running()), stack.enter_context(Nacosctl())
        chain.versions(12, {})
        rounds = [begin(chain, nacosctl) for _ in range(ROUNDS)]
        (ended, _), (secret, _) = rounds[-2:]
        right = [{HEADER: secret}, {"Cookie": f"{HEADER}={secret}"}]
        wrong = [{HEADER: value} for value in (ended, secrets.token_hex(16), ended + PROVEN, "v2")]
        with ThreadPoolExecutor() as pool:
            others = pool.submit(chain.versions, arguments.others, *wrong, *[{}] * len(wrong))
            tagged = chain.versions(arguments.tagged, *right)
        heading("Preview", "Calls", "Sent", "Reached v2 of both", "Reached v1 of both")
        for name, calls in (("tagged", tagged), ("untagged or wrongly tagged", others.result())):
            row(name, calls.total(), calls["v2 v2"], calls["v1 v1"])
        print(
            f"\nSeconds until `preview` of two services returns: {spread([seconds for _, seconds in rounds])}"
        )
        if set(tagged) != {"v2 v2"} or set(others.result()) != {"v1 v1"}:
            sys.exit(f"Calls went astray: {tagged}, {others.result()}")


if __name__ == "__main__":
    main()
