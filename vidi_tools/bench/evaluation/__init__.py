"""Turn predictions into metrics, plots and comparisons between runs."""
