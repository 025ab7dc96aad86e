"""Name the few pairs of clips that are worth comparing, without comparing every pair."""
