"""The connection to Nacos, and the reports that travel over it."""
