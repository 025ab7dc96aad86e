"""Find a pretrained model's files, on the Hugging Face Hub or in a folder, and load it."""

import hashlib
import json
import os
import sys
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from vidi_tools.errors import UsageError, VidiError

TORCH_WEIGHTS_FILE = "pytorch_model.bin"
_MODEL_FILE_PATTERNS = ["*.json", "*.safetensors", "*.model"]
_PREPROCESSOR_FILE = "preprocessor_config.json"
_DEFAULT_IMAGE_SIZE = 224


class Normalisation(NamedTuple):
    """The mean and standard deviation of R, G and B that a model expects, on a scale of 0 to 1."""

    mean: list[float]
    std: list[float]


@dataclass(frozen=True)
class Weights:
    """The local files of a pretrained model, in the layout of transformers."""

    name: str  # The model's id on the Hub, or the absolute path of its folder.
    folder: Path
    revision: str  # Its commit on the Hub, or a hash of the folder's listing.

    @cached_property
    def config(self) -> dict[str, Any]:
        """The content of the model's config.json."""
        config = self.read_json("config.json")
        if not config:
            raise UsageError(f"{self.name} has no config.json. Give a transformers model.")
        return config

    @property
    def normalisation(self) -> Normalisation:
        """How pixels were normalised when the model was trained."""
        preprocessor = self.read_json(_PREPROCESSOR_FILE)
        return Normalisation(
            mean=preprocessor.get("image_mean", [0.5] * 3),
            std=preprocessor.get("image_std", [0.5] * 3),
        )

    @property
    def image_size(self) -> int:
        """The side, in pixels, of the square pictures that the model takes."""
        preprocessor = self.read_json(_PREPROCESSOR_FILE)
        size = (
            preprocessor.get("crop_size")
            or self.config.get("image_size")
            or preprocessor.get("size", _DEFAULT_IMAGE_SIZE)
        )
        if isinstance(size, int):
            return size
        return int(min(size.values()))  # Such as {"height": 224, "width": 224}.

    def read_config(self) -> Any:
        """Return the configuration as transformers has it, with defaults for what is left out."""
        import transformers

        model_type = self.config.get("model_type")
        if model_type not in transformers.CONFIG_MAPPING:
            raise UsageError(
                f"{self.name} is a {model_type or 'foreign'} model, which transformers does not "
                "have. Give another model."
            )
        try:
            return transformers.AutoConfig.from_pretrained(self.folder, trust_remote_code=False)
        except Exception as error:  # The library's errors have no common base.
            raise VidiError(f"cannot load {self.name}: {first_line(error)}") from None

    def load(self, model_class: Any, **options: Any) -> Any:
        """Return the model as an instance of a transformers class, in evaluation mode.

        No code that comes with the model is run. `options` go to `from_pretrained`.
        """
        model, unloaded_names = self.load_partly(model_class, **options)
        self.refuse_unloaded(unloaded_names)
        return model

    def load_partly(self, model_class: Any, **options: Any) -> tuple[Any, set[str]]:
        """Return the model as `load` does, and the names of the tensors that were left random."""
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            model, loading_info = model_class.from_pretrained(
                self.folder,
                output_loading_info=True,
                trust_remote_code=False,
                use_kernels=False,  # or transformers may download kernels for a GPU, and run them
                **options,
            )
        except Exception as error:  # The errors of the file readers have no common base.
            raise VidiError(f"cannot load {self.name}: {first_line(error)}") from None
        misshapen_names = {name for name, *_ in loading_info["mismatched_keys"]}
        return model.eval(), {*loading_info["missing_keys"], *misshapen_names}

    def refuse_unloaded(self, names: Collection[str]) -> None:
        """Raise VidiError if any tensor is named, so that no random weights are used."""
        if names:
            raise VidiError(f"{self.name} is another kind of model: it has no {min(names)}.")

    @property
    def shared_cache_root(self) -> Path | None:
        """A folder for what is derived from the model alone, which all of a user's corpora share.

        There is none for a model in a folder, or if the Hub's own folder cannot be written.
        """
        from huggingface_hub import cached_assets_path

        if Path(self.name).is_absolute():
            return None
        try:
            folder = cached_assets_path("vidi")
        except OSError, ValueError:
            return None
        return folder if os.access(folder, os.W_OK) else None

    def read_json(self, file_name: str) -> dict[str, Any]:
        """Return the object in one of the model's JSON files, or {} if there is no such file."""
        path = self.folder / file_name
        try:
            return dict(json.loads(path.read_bytes()))
        except FileNotFoundError:
            return {}
        except ValueError, TypeError:
            raise VidiError(f"{path} is damaged. Get the model again.") from None


def first_line(error: Exception) -> str:
    """Return the first line of a library's error message, as a sentence."""
    lines = str(error).strip().splitlines() or [type(error).__name__]
    return f"{lines[0].rstrip('. ')}."


def find_weights(name: str) -> Weights:
    """Return the model in the folder `name`, or else the Hub's model of that name.

    A model of the Hub is downloaded only if it is not in the Hub's local cache.
    """
    if weights := find_local_weights(name):
        return weights
    snapshot = _download_snapshot(name)
    return Weights(name=name, folder=snapshot, revision=snapshot.name)


def find_local_weights(name: str) -> Weights | None:
    """Return the model in the folder `name`, or in the Hub's local cache, without the network."""
    _quieten_hub()
    folder = Path(name).expanduser()
    if folder.is_dir():
        folder = folder.resolve()
        return Weights(name=str(folder), folder=folder, revision=_hash_listing(folder))
    snapshot = _cached_snapshot(name)
    return Weights(name=name, folder=snapshot, revision=snapshot.name) if snapshot else None


def _quieten_hub() -> None:
    """Turn off the Hub client's warnings, and its progress bars unless stderr is a terminal."""
    from huggingface_hub import logging, utils

    logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    if not sys.stderr.isatty():
        utils.disable_progress_bars()  # type: ignore[attr-defined]


def _hash_listing(folder: Path) -> str:
    """Return a short hash of the names, sizes and modification times of a folder's files."""
    listing = []
    for path in sorted(folder.iterdir()):
        status = path.stat()
        listing.append((path.name, status.st_size, status.st_mtime_ns))
    return hashlib.sha256(repr(listing).encode()).hexdigest()[:12]


def _cached_snapshot(name: str) -> Path | None:
    """Return the folder of a model that was downloaded before, without using the network."""
    from huggingface_hub import snapshot_download

    try:
        folder = snapshot_download(name, allow_patterns=_MODEL_FILE_PATTERNS, local_files_only=True)
    except Exception:  # The library's errors have no common base.
        return None
    return Path(folder) if _holds_weights(Path(folder)) else None


def _download_snapshot(name: str) -> Path:
    """Download a model from the Hub, and return its folder, which is named after its commit."""
    from huggingface_hub import snapshot_download

    # Some older models have their weights only in torch's own format.
    for patterns in (_MODEL_FILE_PATTERNS, [TORCH_WEIGHTS_FILE]):
        try:
            folder = Path(snapshot_download(name, allow_patterns=patterns))
        except Exception as error:  # The library's errors have no common base.
            raise VidiError(
                f"cannot get {name} from the Hugging Face Hub ({type(error).__name__}). "
                "Check the name and the network, or give a folder that holds the model."
            ) from None
        if _holds_weights(folder):
            return folder
    raise VidiError(f"{name} has no weights that vidi can read. Give another model.")


def _holds_weights(folder: Path) -> bool:
    return any(folder.glob("*.safetensors")) or (folder / TORCH_WEIGHTS_FILE).exists()
