"""Type aliases for arrays. Importing them does not import numpy."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from numpy.typing import NDArray

type Array = NDArray[Any]
# What a model has learnt, as arrays by name. They are stored with safetensors, never with pickle.
type Parameters = dict[str, Array]
