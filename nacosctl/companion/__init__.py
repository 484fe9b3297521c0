"""The companion for Python services. docs/python.md is its manual."""

import os

# Read when gRPC loads. Its fork handlers restart its threads in every child, and can abort that child.
os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")

from nacosctl.companion.companion import Companion
from nacosctl.companion.consumer.balancer import Call
from nacosctl.companion.model import Instance, NoInstance, StateEvent

__all__ = ["Call", "Companion", "Instance", "NoInstance", "StateEvent"]
