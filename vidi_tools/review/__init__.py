"""The local web page on which people accept, reject, label and trim clips.

The JavaScript in `page/` posts `messages` to the `server`, which hands each to the `session`.
"""
