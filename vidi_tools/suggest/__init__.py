"""Use SigLIP 2 to suggest labels, find doubtful ones, search clips by text, and rank shots."""
