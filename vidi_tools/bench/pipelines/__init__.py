"""The steps from a split to a stored result, for each kind of input: clips, sequences, runs."""
