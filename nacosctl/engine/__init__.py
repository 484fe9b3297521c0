"""Applying a plan: survey, lease, write, read back, confirm."""
