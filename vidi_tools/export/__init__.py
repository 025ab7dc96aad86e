"""Hand the corpus on, in layouts that other tools read."""
