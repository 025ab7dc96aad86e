"""Probe, cut and scan media files. Nothing here knows of a corpus or the network."""
