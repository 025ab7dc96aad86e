"""The state of a corpus that is not in git: media files, caches and this machine's settings."""
