"""`vidi check`: find the mistakes in a corpus's annotations, and repair those that are certain.

`stage` runs the rules, which have one module for each subject. `repair` and `merging` are `--fix`.
"""
