"""Make, extend and freeze stratified splits that do not leak. Start at `stage.update_split`.

`vidi_tools.corpus.splits` defines the terms: part, share, unit, group, leak and frozen.
"""
