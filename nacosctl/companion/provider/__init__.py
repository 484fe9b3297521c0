"""This process as an instance of a service."""
