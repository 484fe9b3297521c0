"""Routing tagged calls to a previewed version, and passing the tag on."""
