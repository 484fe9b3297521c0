"""`roll`: replacing a service's instances in place, a batch at a time."""
