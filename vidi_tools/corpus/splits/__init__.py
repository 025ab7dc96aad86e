"""Stored splits: groups, parts, leaks and frozen sets."""
