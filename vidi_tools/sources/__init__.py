"""Where footage comes from: YouTube, other sites and local files."""
