"""Use SigLIP 2 to suggest labels, find doubtful ones, and search clips by text."""
