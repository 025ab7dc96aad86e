"""Make, extend and freeze stratified splits that do not leak. Start reading at `stage.split`.

`vidi_tools.corpus.splits` defines the terms: part, share, unit, group, leak and frozen.
"""
