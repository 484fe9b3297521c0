"""What is wrong with this build of the scenarios' provider. testbed/stacks.py rewrites it in its copy."""

FAULTS: list[str] = []
