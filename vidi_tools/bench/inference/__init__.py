"""Use a finished run on new footage: label it, find incidents in it, and show the evidence."""
