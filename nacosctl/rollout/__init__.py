"""Planning a switch, running it, and the record that lets any machine resume or undo it."""
