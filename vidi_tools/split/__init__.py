"""Split a corpus without leaks."""
