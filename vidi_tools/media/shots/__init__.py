"""Find the shots of a video: the stretches between its cuts, fades, dissolves and wipes.

Each frame is shrunk to a thumbnail. Thumbnails are compared by their edges, which a change of
light leaves where they were. The modules, in the order in which they are best read:

- `thumbnails` decodes the video into thumbnails.
- `block` measures how unlike any two of some consecutive thumbnails are.
- `flashes` recognises a change that does not last, such as lightning.
- `cuts` finds sudden changes of shot.
- `window` names a stretch of frames, and `motion` says whether motion made the change across it.
- `mixtures` and `replacements` each recognise gradual changes, and `transitions` joins the two.
- `detector` applies those rules to the whole video, and describes each shot.

They use three measures. A level is a pixel value of 8-bit video, from 16 (black) to 235 (white).
The difference of two frames is the mean absolute difference of their levels. Their distance
compares their edges, and runs from 0 (the same edges) to about 1 (unrelated pictures).
"""

from vidi_tools.media.shots.detector import Shot, find_shots, find_shots_among

__all__ = ["Shot", "find_shots", "find_shots_among"]
