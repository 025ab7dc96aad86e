"""Find the pixels that speak for a class, by integrated gradients.

DevNet takes one gradient, at the clip itself, but that vanishes where a network is confident. Here
the gradients are summed at a few points on the way from a blank clip to the real one.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
import torch

from vidi_tools.bench.arrays import Array
from vidi_tools.bench.training.augmentation import to_network_input
from vidi_tools.bench.training.network import ClipNetwork

_INTEGRATION_STEPS = 4


class Saliency(NamedTuple):
    """How much each pixel of a clip's frames affects one class's logit."""

    class_index: int
    maps: Array  # (frames, size, size), at the network's input size; never negative


def compute_saliency(
    network: ClipNetwork, frames: Sequence[Array], candidate_classes: list[int]
) -> Saliency:
    """Return the saliency of RGB frames for whichever candidate class has the highest logit."""
    module = network.module.eval().requires_grad_(False)
    size = (network.input_size, network.input_size)
    squares = np.stack([cv2.resize(frame, size, interpolation=cv2.INTER_AREA) for frame in frames])
    pixels = to_network_input(torch.from_numpy(squares)[None]).to(network.device)
    # A single-frame network takes each frame as a clip of its own. Others take all as one clip.
    input_shape = (-1, network.frame_count, *pixels.shape[2:])

    logits = module(pixels.view(input_shape))
    best_candidate = int(logits[:, candidate_classes].amax(dim=0).argmax())
    class_index = candidate_classes[best_candidate]
    # Each of those clips counts as far as it speaks for the class.
    clip_weights = logits[:, class_index].softmax(dim=0)

    blank = pixels.mean(dim=(1, 3, 4), keepdim=True).expand_as(pixels)  # the clip's mean colour
    gradient_sum = torch.zeros_like(pixels)
    for step in range(_INTEGRATION_STEPS, 0, -1):
        blend = torch.lerp(blank, pixels, step / _INTEGRATION_STEPS).requires_grad_()
        class_logits = module(blend.view(input_shape))[:, class_index]
        [gradient] = torch.autograd.grad(clip_weights @ class_logits, blend)
        gradient_sum += gradient
    [attributions] = gradient_sum * (pixels - blank)  # (frames, 3, size, size)
    strongest_colour = attributions.abs().amax(dim=1)
    return Saliency(class_index, strongest_colour.cpu().numpy())
