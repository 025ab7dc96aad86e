"""Prepare a batch of frames for a network, on the device that it is on."""

import torch
from torch import Tensor
from torch.nn import functional

from vidi_tools.bench.training.recipe import Recipe

DRAWS_PER_CLIP = 4  # the random numbers that `augment` uses for one clip


def to_network_input(pixels: Tensor) -> Tensor:
    """Convert bytes (clips, frames, height, width, 3) to floats (clips, frames, 3, height, width).

    The floats are from 0 to 1.
    """
    return pixels.permute(0, 1, 4, 2, 3).contiguous() / 255


def augment(pixels: Tensor, draws: Tensor, recipe: Recipe) -> Tensor:
    """Return network input that zooms into a random square of each clip.

    The recipe may also mirror half of the clips. `draws` holds uniform random numbers with the
    shape (clips, DRAWS_PER_CLIP): for the zoom, the flip, and the shift in x and in y.
    """
    clips = to_network_input(pixels)
    side = recipe.min_crop_side + (1 - recipe.min_crop_side) * draws[:, 0]
    is_mirrored = (draws[:, 1] < 0.5) & recipe.flips
    x_scale = torch.where(is_mirrored, -side, side)
    # The frame spans -1 to 1, so a shift of up to 1 - side keeps the square inside it.
    shift = (2 * draws[:, 2:] - 1) * (1 - side[:, None])
    scale = torch.diag_embed(torch.stack([x_scale, side], dim=1))
    affine = torch.cat([scale, shift[..., None]], dim=2)
    # With its frames stacked as channels, a whole clip is resampled in one call.
    stacked = clips.flatten(1, 2)
    grid = functional.affine_grid(affine, list(stacked.shape), align_corners=True)
    return functional.grid_sample(stacked, grid, align_corners=True).view_as(clips)
