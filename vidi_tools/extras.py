"""The optional parts of an install."""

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


def is_installed(extra: str) -> bool:
    """Whether an extra's libraries are there. None of them is loaded."""
    return all(map(find_spec, _MODULES[extra]))


def how_to_install(extra: str) -> str:
    """The next step."""
    return f"Install it from vidi's folder with: pip install '.[{extra}]'"


def require(extra: str, purpose: str) -> None:
    """Refuse to go on without an extra."""
    if not is_installed(extra):
        raise UsageError(f"{purpose} needs the `{extra}` extra. {how_to_install(extra)}")
