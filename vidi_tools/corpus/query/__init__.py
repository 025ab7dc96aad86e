"""Read-only views of a corpus: filters, listings, counts and snapshots."""
