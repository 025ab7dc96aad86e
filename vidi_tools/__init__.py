"""Tools that build, curate and benchmark VIDI, a multi-label video dataset of incidents.

Python users import `vidi_tools.api`. The `vidi` command starts in `vidi_tools.cli`.
"""
