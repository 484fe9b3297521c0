"""Keeps Nacos servers running until stopped, so that test runs need not start their own."""

import argparse
import signal
from contextlib import ExitStack, suppress
from pathlib import Path

from testbed.cache import MissingToolchain
from testbed.nacos import KINDS, Nacos
from testbed.shared import published


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m testbed", description=__doc__)
    parser.add_argument("file", type=Path, help="the JSON file to name them in, for NACOSCTL_TEST_SHARED")
    parser.add_argument("kinds", nargs="*", metavar="kind", help=f"default: {' '.join(KINDS)}")
    arguments = parser.parse_args()
    if unknown := set(arguments.kinds) - set(KINDS):
        parser.error(f"no Nacos of kind {', '.join(sorted(unknown))}; there are {', '.join(KINDS)}")

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt):
            serve(arguments.file.absolute(), arguments.kinds or list(KINDS))
    except MissingToolchain as missing:
        parser.exit(1, f"{missing}\n")


def serve(file: Path, kinds: list[str]) -> None:
    with ExitStack() as stack:
        for kind in kinds:
            nacos = stack.enter_context(Nacos(kind))
            stack.enter_context(published(file, nacos))
            print(f"Nacos {kind} is at {nacos.address}, with its logs in {nacos.home}", flush=True)
        print(f"export NACOSCTL_TEST_SHARED={file}", flush=True)
        signal.pause()


if __name__ == "__main__":
    main()
