"""One page on the whole corpus."""
