"""Find weights, on the Hugging Face Hub or in a folder, and a device to run them on."""

import hashlib
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import torch

from vidi_tools.errors import UsageError, VidiError
from vidi_tools.jobs import Lazy

_FILES = ["*.json", "*.safetensors", "*.model"]


@dataclass(frozen=True)
class Weights:
    """A model's files. `revision` is its commit on the Hub, or a mark of a folder's state."""

    name: str
    folder: Path
    revision: str

    @cached_property
    def config(self) -> dict[str, Any]:
        """Its config.json."""
        if not (config := self._json("config.json")):
            raise UsageError(f"{self.name} has no config.json. Give a transformers model.")
        return config

    def _json(self, name: str) -> dict[str, Any]:
        try:
            return dict(json.loads((self.folder / name).read_bytes()))
        except FileNotFoundError:
            return {}
        except ValueError, TypeError:
            raise VidiError(f"{self.folder / name} is damaged. Get the model again.") from None

    @property
    def pixels(self) -> tuple[list[float], list[float]]:
        """The mean and spread of the levels that it was trained on."""
        stated = self._json("preprocessor_config.json")
        return stated.get("image_mean", [0.5] * 3), stated.get("image_std", [0.5] * 3)

    @property
    def size(self) -> int:
        """The side of the pictures that it takes."""
        stated = self._json("preprocessor_config.json")
        size = stated.get("crop_size") or self.config.get("image_size") or stated.get("size", 224)
        return int(size if isinstance(size, int) else min(size.values()))

    def load(self, kind: Any, **options: Any) -> Any:
        """The model as one of transformers' classes. None of its code is run."""
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            model, report = kind.from_pretrained(
                self.folder, output_loading_info=True, trust_remote_code=False, **options
            )
        except (OSError, ValueError, RuntimeError) as error:
            raise VidiError(f"cannot load {self.name}: {str(error).splitlines()[0]}") from None
        if missing := sorted(report["missing_keys"]):
            raise VidiError(f"{self.name} is another kind of model: it has no {missing[0]}.")
        return model.eval()

    def lazily(self, kind: str, device: str | None, **options: Any) -> Lazy[Any]:
        """`load` that class onto a device, in whichever process first needs it."""

        def load() -> Any:
            import transformers

            return self.load(getattr(transformers, kind), **options).to(pick_device(device))

        return Lazy(load)


def find_weights(name: str) -> Weights:
    """A folder, or a model that was downloaded before, or else a download."""
    from huggingface_hub import logging, snapshot_download, utils

    logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    if not sys.stderr.isatty():
        utils.disable_progress_bars()  # type: ignore[attr-defined]
    if (folder := Path(name).expanduser()).is_dir():
        state = [(p.name, p.stat().st_size, p.stat().st_mtime_ns) for p in sorted(folder.iterdir())]
        mark = hashlib.sha256(repr(state).encode()).hexdigest()[:12]
        return Weights(str(folder.resolve()), folder.resolve(), mark)
    # Some older models have their weights only in torch's own format.
    for offline, files in (True, _FILES), (False, _FILES), (False, ["pytorch_model.bin"]):
        try:
            folder = Path(snapshot_download(name, allow_patterns=files, local_files_only=offline))
        except Exception as error:  # The library's errors have no common base.
            if offline:
                continue
            raise VidiError(
                f"cannot get {name} from the Hugging Face Hub ({type(error).__name__}). "
                "Check the name and the network, or give a folder that holds the model."
            ) from None
        if any(folder.glob("*.safetensors")) or (folder / "pytorch_model.bin").exists():
            return Weights(name, folder, folder.name)
    raise VidiError(f"{name} has no weights that vidi can read. Give another model.")


def pick_device(name: str | None = None) -> torch.device:
    """The device that is named; or else CUDA, MPS or the CPU."""
    best = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    try:
        device = torch.device(name) if name else best
    except RuntimeError:
        raise UsageError(f"{name!r} is not a device. Use cpu, cuda, cuda:1 or mps.") from None
    if device.type not in ("cpu", best.type):
        raise UsageError(f"torch finds no {device.type} device here. Use --device {best.type}.")
    return device


def autocast(device: torch.device) -> torch.autocast:
    """bfloat16 where the hardware has it."""
    has_it = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.autocast(device.type, torch.bfloat16, enabled=has_it)


@contextmanager
def single_threaded_torch() -> Iterator[None]:
    """While several threads run a model, torch's own threads would only get in their way."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
