"""Stored runs: the folder, the files in it, and the model that is loaded from it."""
