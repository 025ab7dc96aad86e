"""Train and score baselines: one data path, one loop and one evaluator, and a recipe for each."""
