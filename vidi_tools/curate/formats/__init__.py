"""Readers for the annotation formats that `vidi import` takes. Start at `reading.read_path`."""
