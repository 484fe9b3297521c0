"""What each instance is to be. Pure."""
