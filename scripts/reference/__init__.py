"""Generate the reference pages, docs/commands.md and docs/api.md, from the code.

`make docs` writes them, and a test fails when they are stale.
"""
