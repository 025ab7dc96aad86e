"""The discover stage: search YouTube for new videos, and propose clips from them.

`plan` decides what to search for, with `queries` built from `lexicons`, whose gaps `translate`
fills. `searcher` runs the searches, and `spans` chooses the shots to propose.
"""
