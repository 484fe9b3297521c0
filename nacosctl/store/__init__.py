"""The record that lets any machine resume or undo a switch, and its lease."""
