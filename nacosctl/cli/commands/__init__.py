"""A module per verb, which parses, calls a flow, and hands the result to output."""
