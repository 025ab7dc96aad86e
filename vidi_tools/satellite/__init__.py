"""Sentinel-2 sequences around a flood, labelled from its map."""
