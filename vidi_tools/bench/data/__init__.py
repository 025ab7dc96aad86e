"""The examples that baselines learn from: the clips or sequences of a split, and their labels."""
