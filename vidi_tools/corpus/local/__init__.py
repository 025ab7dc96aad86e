"""What only this machine has: media files, caches, and what was derived from them."""
