"""kapil."""
