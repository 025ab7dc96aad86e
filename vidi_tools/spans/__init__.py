"""Choose the spans of a video that are worth proposing as clips.

`vidi propose`, the search and `vidi detect --propose` share this package. A *shot* is the footage
between two cuts, and a *span* is the part of one that becomes a clip. A long video is scanned in
*sections* of a few minutes, each on its own. A *look* is a model's verdict on one moment.

- `sections` decodes a section once, into its shots and a picture for each second.
- `judge` scores pictures with SigLIP, and `looks` decides which pictures it gets to see.
- `scan` does all that for a section, and joins the sections' results.
- `choice` turns a scan into spans, and `shots` does so for shots that no model has seen.
- `proposals` stores spans as clips, unless the corpus has their footage.
"""
