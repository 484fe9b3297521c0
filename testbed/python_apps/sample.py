"""What the samples share."""

import json
import logging
import os

from nacosctl.companion import Companion

SERVICE = os.environ["SAMPLE_SERVICE"]
VERSION = os.environ.get("SAMPLE_VERSION", "")

logging.basicConfig(format="%(asctime)s %(process)d %(name)s %(message)s")
logging.getLogger("nacosctl").setLevel(logging.INFO)


def instance() -> Companion:
    """SAMPLE_OPTIONS holds further arguments, as JSON."""
    options = json.loads(os.environ.get("SAMPLE_OPTIONS", "{}"))
    return Companion(SERVICE, version=VERSION, ip="127.0.0.1", **options)
