"""Reduce a clip to the little that is needed to find and verify its matches."""
