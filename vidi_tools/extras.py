"""Detect which extras are installed, and tell the user how to install a missing one.

An extra is an optional set of dependencies in pyproject.toml, as in `pip install '.[models]'`.
"""

import sys
from importlib.util import find_spec

from vidi_tools.errors import UsageError

# An extra counts as installed if all of these modules can be found.
_MODULES_OF_EXTRA = {
    "models": ["torch", "transformers", "sklearn", "skimage", "matplotlib"],
    "satellite": ["rasterio", "shapely", "pyogrio", "pystac_client", "sentinelhub", "skimage"],
    "pandas": ["pandas"],
    "ray": ["ray"],
    "review": ["fastapi", "uvicorn"],
}
EXTRAS = list(_MODULES_OF_EXTRA)
PYTHON = "3.14"  # the version on which every extra installs
# These hold scikit-image or Ray, which have no build for a later Python yet.
_EXTRAS_TIED_TO_PYTHON = {"models", "satellite", "ray"}


def is_installed(extra: str) -> bool:
    """Return whether an extra's libraries are installed, without importing any of them."""
    return all(find_spec(module) for module in _MODULES_OF_EXTRA[extra])


def how_to_install(extra: str) -> str:
    """Return the sentence that tells a user how to install an extra."""
    command = f"pip install '.[{extra}]'"
    major, minor, *_ = sys.version_info
    running_python = f"{major}.{minor}"
    if extra in _EXTRAS_TIED_TO_PYTHON and running_python != PYTHON:
        return (
            f"It needs Python {PYTHON}, and this is {running_python}. "
            f"Under Python {PYTHON}, install it from vidi's folder with: {command}"
        )
    return f"Install it from vidi's folder with: {command}"


def require(extra: str, purpose: str) -> None:
    """Raise `UsageError`, with the install command, unless an extra is installed.

    `purpose` names what needs the extra, such as "A DataFrame". It starts the message.
    """
    if not is_installed(extra):
        raise UsageError(f"{purpose} needs the `{extra}` extra. {how_to_install(extra)}")
