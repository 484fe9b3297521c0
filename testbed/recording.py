"""docs/demo.svg: a real release under load, recorded with asciinema and drawn by termtosvg."""

import getpass
import os
import re
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from testbed import spring, tools
from testbed.cache import cached
from testbed.load import Load
from testbed.nacos import Nacos
from testbed.process import run
from testbed.together import together

PICTURE = Path(__file__).parent.parent / "docs" / "demo.svg"
SERVICE = "orders"
RECORDER = ("asciinema==2.4.0", "termtosvg==1.1.0")
# The pauses are for the reader, and fall between the commands.
SESSION = r"""
show() { printf '\033[1;32m$\033[0m nacosctl %s' "$1"; sleep 1; echo; nacosctl "$1"; sleep "$2"; }
show status 5; clear
show promote 5; clear
show status 4; clear
show rollback 5; echo
"""


def record(nacos: Nacos, folder: Path) -> Path:
    programs = cached("recorder", RECORDER, _install) / "bin"
    # Only these, so that none of the reader's own settings applies.
    env = nacos.env | {
        "NACOSCTL_SERVICE": SERVICE,
        "PATH": tools.path_with(Path(sys.executable).parent, programs),
        "HOME": str(folder),
        "TERM": "xterm",
        "LANG": "C.UTF-8",
    }
    (folder / "session").write_text(f"{SESSION}\ntouch finished")
    for command in (
        "asciinema rec --quiet --cols 106 --rows 20 --command 'sh -e session' cast",
        "termtosvg render cast demo.svg --template window_frame --min-frame-duration 400",
    ):
        subprocess.run(command, shell=True, env=env, cwd=folder, stdin=subprocess.DEVNULL, check=True)
    if not (folder / "finished").exists():
        sys.exit("A command failed.")
    return folder / "demo.svg"


def _install(folder: Path) -> None:
    run([sys.executable, "-m", "venv", folder], log=folder / "install.log", cwd=folder)
    run([folder / "bin" / "pip", "install", *RECORDER], log=folder / "install.log", cwd=folder)


def _traces_of_this_machine(picture: str) -> set[str]:
    words = set(re.split(r"[\s:@,()]+", " ".join(re.findall(r"<text[^>]*>([^<]*)", picture))))
    addresses = {word for word in words if re.fullmatch(r"(?!127\.)(\d+\.){3}\d+", word)}
    paths = {word for word in words if re.match(r"/\w", word)}
    return addresses | paths | (words & {getpass.getuser(), socket.gethostname()})


def main() -> None:
    with Nacos("3.1") as nacos, tempfile.TemporaryDirectory() as folder:
        checkout = spring.consumer(nacos, SERVICE, properties={"spring.application.name": "checkout"})
        gateway = spring.consumer(nacos, SERVICE, gateway=True)
        providers = [spring.provider(nacos, SERVICE, v, enabled=v == "v1") for v in ("v1", "v1", "v2", "v2")]
        with (
            together(*providers, checkout, gateway),
            Load(checkout.url) as calls,
            Load(gateway.url) as routed,
        ):
            calls.wait_for(200)
            routed.wait_for(200)
            picture = record(nacos, Path(folder)).read_text()
    if failed := calls.failed + routed.failed:
        sys.exit(f"{failed} calls failed.")
    if traces := _traces_of_this_machine(picture):
        sys.exit(f"The recording shows {', '.join(sorted(traces))}.")
    PICTURE.write_text(picture)
    print(f"Wrote {os.path.relpath(PICTURE)}. None of {calls.total + routed.total} calls failed.")


if __name__ == "__main__":
    main()
