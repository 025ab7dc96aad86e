"""Decide whether two clips are copies, come from one camera, or are unrelated."""
