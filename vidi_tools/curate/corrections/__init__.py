"""Apply the corrections that come back from a spreadsheet, Label Studio or CVAT.

`reading` hands each file to `table`, `label_studio` or `cvat`, which give a `Correction` for each
clip. Then `updating` compares those with the corpus, and stores what was changed.
"""
