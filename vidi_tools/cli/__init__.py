"""The `vidi` command line.

Each command is a module that parses its options, calls `vidi_tools.api` and prints the result.
`commands` lists them, `group` loads the one that is asked for, and `process` has the entry point.
"""

from vidi_tools.cli.process import main

__all__ = ["main"]
