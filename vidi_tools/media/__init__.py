"""Probe, decode and cut media files with PyAV. Nothing here knows of a corpus or the network.

The modules share these terms of FFmpeg's:

- A packet is one compressed frame. Files store packets in decoding order, which differs from
  display order where there are B-frames.
- `pts` is when a frame is displayed, and `dts` is when it is decoded.
- A tick is the unit of both, the stream's time base. Times in ticks are of type `int`, and exact
  times in seconds are of type `Fraction`.
- Source time is vidi's own clock: seconds from the first displayed frame of a source.
"""
