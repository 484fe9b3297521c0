"""The only code that speaks to Nacos."""
