"""Pretrained networks. Only this package and `bench` import torch, and only when they are used."""

from importlib.util import find_spec

from vidi_tools.errors import UsageError

SIGLIP = "google/siglip2-base-patch16-224"
SIGLIP_FRAMES = 4
INSTALL = "Install it from vidi's folder with: pip install '.[models]'"


def is_installed() -> bool:
    """Whether the `models` extra is."""
    return all(map(find_spec, ["torch", "transformers"]))


def require(purpose: str) -> None:
    """Refuse to go on without the `models` extra."""
    if not is_installed():
        raise UsageError(f"{purpose} needs the `models` extra. {INSTALL}")
