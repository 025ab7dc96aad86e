"""The page on which people judge clips."""
