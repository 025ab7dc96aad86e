"""Find new clips by searching."""
