"""Hand-crafted descriptors of pictures, motion and sound, and their encoding as vectors."""
