"""File handling that every layer may use: atomic writes, and the boxes of an MP4."""
