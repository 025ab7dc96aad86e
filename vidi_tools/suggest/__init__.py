"""What SigLIP 2 makes of the clips: labels to suggest, labels to doubt, and search by text."""
