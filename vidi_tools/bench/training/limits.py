"""Limits on training that baselines declare without importing the code that sets them."""

# The kernel matrix of this many training clips, which `svm` holds in memory, takes about 4 GB.
MAX_KERNEL_CLIPS = 30_000
