"""File handling that every layer may use: atomic writes, and the structure of media files."""
