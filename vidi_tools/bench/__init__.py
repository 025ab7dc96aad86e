"""Train baselines on a split, score them, and use them on new footage.

A *baseline* is a method, such as TimeSformer. A *run* is one baseline trained with one set of
options on one set of clips, and is stored as a folder under runs/.

To read this package, start with `interface`, then any module of `baselines`, and then
`pipelines.clips`, which takes a baseline from a split to a result.
"""
