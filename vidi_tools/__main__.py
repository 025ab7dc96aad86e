"""Run the `vidi` command as `python -m vidi_tools`, which is the form that torchrun needs."""

from vidi_tools.cli import main

main()
