"""This process as a caller of other services."""
