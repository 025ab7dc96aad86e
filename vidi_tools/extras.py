"""The optional parts of an install."""

import sys
from importlib.util import find_spec

from vidi_tools.errors import UsageError

_MODULES = {
    "models": ["torch", "transformers", "sklearn", "skimage", "matplotlib"],
    "satellite": ["rasterio", "shapely", "pyogrio", "pystac_client", "sentinelhub", "skimage"],
    "pandas": ["pandas"],
    "ray": ["ray"],
    "review": ["fastapi", "uvicorn"],
}
EXTRAS = list(_MODULES)
PYTHON = "3.14"  # the version on which every extra installs
# These hold scikit-image or Ray, which have no build for a later Python yet.
_NEED_THAT_PYTHON = {"models", "satellite", "ray"}


def is_installed(extra: str) -> bool:
    """Whether an extra's libraries are there. None of them is loaded."""
    return all(map(find_spec, _MODULES[extra]))


def how_to_install(extra: str) -> str:
    """Return the sentence that tells a user how to install an extra."""
    command = f"pip install '.[{extra}]'"
    running = "{}.{}".format(*sys.version_info)
    if extra in _NEED_THAT_PYTHON and running != PYTHON:
        return (
            f"It needs Python {PYTHON}, and this is {running}. "
            f"Under Python {PYTHON}, install it from vidi's folder with: {command}"
        )
    return f"Install it from vidi's folder with: {command}"


def require(extra: str, purpose: str) -> None:
    """Refuse to go on without an extra."""
    if not is_installed(extra):
        raise UsageError(f"{purpose} needs the `{extra}` extra. {how_to_install(extra)}")
