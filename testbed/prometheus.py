"""A real Prometheus that scrapes one loopback address."""

import contextlib
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

from testbed.api import require_loopback
from testbed.ports import free_port
from testbed.process import Process, wait_until
from testbed.tools import conda


@contextlib.contextmanager
def prometheus(target: str) -> Iterator[str]:
    """Its URL."""
    require_loopback(target.rpartition(":")[0])
    address = f"127.0.0.1:{free_port()}"
    job = {"job_name": "sample", "scrape_interval": "1s", "static_configs": [{"targets": [target]}]}
    with tempfile.TemporaryDirectory(prefix="nacosctl-prometheus-") as folder:
        Path(folder, "prometheus.yml").write_text(json.dumps({"scrape_configs": [job]}))
        command = [str(conda("prometheus") / "prometheus"), f"--web.listen-address={address}"]
        with Process(command, cwd=Path(folder)) as process:
            wait_until(lambda: "Server is ready" in process.log(), "Prometheus to start", process=process)
            yield f"http://{address}"
