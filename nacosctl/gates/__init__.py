"""Checks that a new version must pass. One that cannot be evaluated, or has no data, never passes."""
