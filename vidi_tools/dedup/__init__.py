"""Find clips of different sources that show the same footage, or come from the same camera.

There are three steps. `fingerprint` reduces each clip to thumbnails, keypoints and search keys.
`retrieval` uses the keys to name a few likely partners for each new clip. `verification` then
compares the thumbnails and keypoints of each such pair, and alone decides whether it is a match.
"""
