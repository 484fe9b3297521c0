import re
import subprocess
import sys
from pathlib import Path

import pytest

from testbed.cache import require

pytestmark = pytest.mark.servers  # it starts its own


def test_the_demo_loses_nothing():
    require("mvn", "The demo")
    demo = subprocess.run(
        [sys.executable, "-m", "testbed.demo"],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
        timeout=1500,
    )
    assert demo.returncode == 0, demo.stdout + demo.stderr
    assert re.search(r"^0 failed calls of \d{3,}", demo.stdout, re.MULTILINE)
    assert "orders=v2;preview\nv2\n" in demo.stdout
    assert re.search(r"^v2 previewed +v1 +100 .*\n +v2 +0 +0 +0", demo.stdout, re.MULTILINE)
    assert re.search(r"^after promote +v1 +0 +0 +0\n +v2 +100 +[1-9]", demo.stdout, re.MULTILINE)
