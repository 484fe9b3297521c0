"""Sample Python services. testbed.python starts them, and sets what they read from the environment."""
