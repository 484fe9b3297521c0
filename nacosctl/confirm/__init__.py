"""Who calls a service, what they report, and the wait for them."""
