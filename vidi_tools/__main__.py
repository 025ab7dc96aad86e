"""`python -m vidi_tools` is `vidi`."""

from vidi_tools.cli import main

main()
