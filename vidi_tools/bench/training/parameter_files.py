"""Store several named groups of arrays in one safetensors file, under the keys `GROUP|ARRAY`."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from vidi_tools.bench.arrays import Parameters
from vidi_tools.fileio.atomic import atomic_file

_SEPARATOR = "|"


def save_parameters(groups: Mapping[str, Parameters], path: Path) -> None:
    """Write the groups to a file. A group with no arrays leaves no trace in it."""
    arrays = {}
    for group, parameters in groups.items():
        for name, array in parameters.items():
            arrays[f"{group}{_SEPARATOR}{name}"] = np.ascontiguousarray(array)
    with atomic_file(path, path.with_suffix(".part")) as staged:
        save_file(arrays, staged)


def load_parameters(path: Path) -> dict[str, Parameters]:
    """Return the groups that `save_parameters` wrote to a file."""
    groups: dict[str, Parameters] = {}
    for key, array in load_file(path).items():
        group, _, name = key.rpartition(_SEPARATOR)
        groups.setdefault(group, {})[name] = array
    return groups
