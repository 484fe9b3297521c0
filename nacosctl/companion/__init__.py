"""The companion for Python services. docs/python.md is its manual."""

from nacosctl.companion.balancer import Call
from nacosctl.companion.companion import Companion
from nacosctl.companion.model import Instance, NoInstance, StateEvent

__all__ = ["Call", "Companion", "Instance", "NoInstance", "StateEvent"]
