"""Train, store and run one classifier network on a run's clips."""

from collections.abc import Callable, Sequence
from functools import partial

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from vidi_tools.bench.arrays import Array
from vidi_tools.bench.data.examples import Example
from vidi_tools.bench.data.frame_cache import cache_frames
from vidi_tools.bench.data.frames import FrameDataset
from vidi_tools.bench.data.labels import multi_hot
from vidi_tools.bench.evaluation.metrics import top_k_hits
from vidi_tools.bench.interface import RunContext
from vidi_tools.bench.runs.folder import CHECKPOINT_FILE
from vidi_tools.bench.training import distributed
from vidi_tools.bench.training.augmentation import to_network_input
from vidi_tools.bench.training.batches import load_batches
from vidi_tools.bench.training.checkpoint import EpochRecord
from vidi_tools.bench.training.loop import Trainer, ValidationScore
from vidi_tools.bench.training.recipe import Recipe
from vidi_tools.errors import VidiError
from vidi_tools.fileio.atomic import atomic_file
from vidi_tools.models.backbones import Blueprint, Classifier
from vidi_tools.models.devices import explaining_out_of_memory, is_out_of_memory
from vidi_tools.models.hub import Weights
from vidi_tools.models.precision import training_autocast
from vidi_tools.models.preprocessing import Framing

# Off CUDA, the most tokens times their width in one forward pass. That takes about 3 GB.
_MAX_CPU_ACTIVATIONS = 3200 * 768
_MAX_INFERENCE_BATCH = 8  # clips


class ClipNetwork:
    """A classifier network, with the recipe, the device and the run that it belongs to.

    Under torchrun, all processes must call each method together. Each works on its shard of the
    clips, and all get the whole result.
    """

    def __init__(
        self,
        context: RunContext,
        blueprint: Blueprint,
        recipe: Recipe,
        device: torch.device,
        pretrained: Weights | None = None,
    ) -> None:
        """Build the network. Without `pretrained` weights, call `load` next."""
        self._context = context
        self._recipe = recipe
        self.device = device
        self.input_size = blueprint.size  # the side of a frame, in pixels
        self._framing = Framing(blueprint.crop_share, blueprint.is_stretched)
        self.frame_count = context.options.frames or 1
        if pretrained:
            torch.manual_seed(context.options.seed)  # for the layers that are new
        self.module = Classifier(blueprint, self.frame_count, len(context.classes), pretrained)

    def train(self, train: Sequence[Example], val: Sequence[Example]) -> list[EpochRecord]:
        """Fine-tune the whole network, and return each epoch's figures."""
        train_set = self._dataset(train)
        val_set = self._dataset(val)
        # The head starts at each class's prior, so that the first steps do not wreck the backbone.
        priors = (train_set.targets.sum(axis=0) + 1) / (len(train) + 2)
        self.module.head.bias.data = torch.from_numpy(priors).float().logit()
        with explaining_out_of_memory(self.device):
            trainer = Trainer(self.module, self._recipe, self.device, self._micro_batch_size())
            history = trainer.fit(
                train_set,
                partial(self._validate, val_set),
                seed=self._context.options.seed,
                checkpoint=self._context.folder / CHECKPOINT_FILE,
                progress=self._context.progress,
            )
        self.module.zero_grad()  # This frees their memory for testing.
        return history

    def save(self) -> None:
        """Write the weights into the run's folder."""
        if not distributed.is_main_process():
            return
        # They are copied, because safetensors refuses tensors that share their memory.
        tensors = {
            name: tensor.to("cpu", copy=True).contiguous()
            for name, tensor in self.module.state_dict().items()
        }
        path = self._context.weights_file
        with atomic_file(path, path.with_suffix(".part")) as staged:
            save_file(tensors, staged)

    def load(self) -> None:
        """Read the weights from the run's folder."""
        try:
            self.module.load_state_dict(load_file(self._context.weights_file))
        except RuntimeError:
            raise VidiError(
                f"the weights of {self._context.folder.name} do not fit the network that today's "
                "transformers builds. Install the version in its run.json, or delete the run and "
                "train again."
            ) from None
        with explaining_out_of_memory(self.device):
            self.module.to(self.device)

    def scores(self, examples: Sequence[Example], test_crops: int) -> Array:
        """Return probabilities (examples, classes), from the mean logits of each clip's crops.

        They are computed in float32, so that a result does not depend on the device's precision.
        """
        logits = self._infer(self.module, self._dataset(examples, test_crops)).double()
        probabilities = logits.softmax(dim=1) if self._recipe.loss == "ce" else logits.sigmoid()
        return probabilities.numpy()

    def features(self, examples: Sequence[Example]) -> Array:
        """Return the backbone's output for each clip's centre crop, as (examples, width)."""
        return self._infer(self.module.features, self._dataset(examples)).numpy()

    def _validate(self, val_set: FrameDataset) -> ValidationScore:
        if len(val_set) == 0:
            return ValidationScore(top1=0.0, loss=0.0)  # All epochs tie, so the last one is kept.
        with training_autocast(self.device):
            logits = self._infer(self.module, val_set)
        hits = top_k_hits(logits.numpy(), val_set.targets, k=1)
        loss = self._recipe.summed_loss(logits, torch.from_numpy(val_set.targets).float())
        return ValidationScore(top1=float(100 * hits.mean()), loss=float(loss) / len(val_set))

    def _dataset(self, examples: Sequence[Example], test_crops: int = 1) -> FrameDataset:
        """Return the examples as a dataset, after decoding those that are not yet cached."""
        context = self._context
        cache = cache_frames(
            context.corpus_root,
            examples[distributed.shard()],
            crop_size=self.input_size,
            frame_count=self.frame_count,
            progress=context.progress,
        )
        distributed.barrier()
        return FrameDataset(
            cache=cache,
            examples=examples,
            targets=multi_hot([example.labels for example in examples], context.classes),
            crop_size=self.input_size,
            frame_count=self.frame_count,
            sampling=context.options.sampling,
            test_crops=test_crops,
            framing=self._framing,
        )

    def _micro_batch_size(self) -> int:
        """Return the number of clips to start with in one forward pass."""
        if self.device.type == "cuda":
            return self._recipe.batch  # The trainer halves it for as long as it does not fit.
        backbone = self.module.backbone
        activations_per_clip: int = self.frame_count * backbone.places * backbone.width
        clips_that_fit = max(_MAX_CPU_ACTIVATIONS // activations_per_clip, 1)
        return min(clips_that_fit, self._recipe.batch)

    def _infer(self, forward: Callable[[Tensor], Tensor], dataset: FrameDataset) -> Tensor:
        """Return a row for each clip: the mean of `forward` over its test crops.

        The paper sums the crops' logits, which ranks the classes as their mean does.
        """
        self.module.eval()
        own_numbers = range(len(dataset))[distributed.shard()]
        indices = [(number, None) for number in own_numbers]
        size = min(self._micro_batch_size(), _MAX_INFERENCE_BATCH)
        batch_indices = [indices[start : start + size] for start in range(0, len(indices), size)]

        own_rows: list[Tensor] = []
        with torch.no_grad(), explaining_out_of_memory(self.device):
            for pixels, _ in load_batches(dataset, batch_indices, self.device):
                # Each crop goes through the network as a clip of its own.
                crops = pixels.view(-1, self.frame_count, *pixels.shape[2:])
                outputs = _forward_in_pieces(forward, crops)
                outputs_by_clip = torch.unflatten(outputs, 0, (len(pixels), -1))
                own_rows.extend(outputs_by_clip.mean(dim=1).cpu().unbind())

        row_of_clip: dict[int, Tensor] = {}
        for shard_rows in distributed.all_gather(dict(zip(own_numbers, own_rows, strict=True))):
            row_of_clip.update(shard_rows)
        return torch.stack([row_of_clip[number] for number in range(len(dataset))])


def _forward_in_pieces(forward: Callable[[Tensor], Tensor], clips: Tensor) -> Tensor:
    """Return `forward` of clips of bytes, which are halved for as long as they do not fit."""
    try:
        return forward(to_network_input(clips))
    except RuntimeError as error:
        if len(clips) == 1 or not is_out_of_memory(error):
            raise
    return torch.cat([_forward_in_pieces(forward, half) for half in clips.chunk(2)])
