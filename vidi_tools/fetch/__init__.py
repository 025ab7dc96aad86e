"""The fetch stage: put the file of every clip under clips/.

`plan` lists the clips that are missing. `fetcher` runs `clip_maker` on several sources at once, and
passes the `events` that come back to `recorder`, which alone writes to the corpus. Until then, a
file lies in the folder of `scratch`. `trimming` recuts a trimmed clip with no download.
"""
