"""Build, curate and benchmark VIDI. Python users start at `vidi_tools.api`."""
