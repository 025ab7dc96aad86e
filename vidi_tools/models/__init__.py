"""Load and run pretrained networks.

Only this package and `bench` import torch. This file does not, so that commands start quickly.
"""

SIGLIP = "google/siglip2-base-patch16-224"  # The default model of `suggest` and `find`.
SIGLIP_FRAMES = 4  # How many frames of a clip are embedded.
