"""Export a corpus in the layouts that other tools read.

`stage` hands a `Bundle` to one of the `formats`, which lists the files in it. Then `writing` puts
those files on disk. A *part* is one side of a split, such as train, val or test.
"""
