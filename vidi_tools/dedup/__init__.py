"""Find copies of the same footage, however they were edited."""
