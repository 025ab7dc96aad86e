"""The paper's baselines: TimeSformer, ViT and ResNet-18, fine-tuned whole."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import torch
from numpy.typing import NDArray
from safetensors.torch import load_file, save_file

from vidi_tools.bench import team
from vidi_tools.bench.data import Example, sure_scores
from vidi_tools.bench.frames import Frames
from vidi_tools.bench.learner import WEIGHTS_FILE, Learner, Setting
from vidi_tools.bench.loop import Recipe, Trainer, batches, levels
from vidi_tools.bench.metrics import hits
from vidi_tools.errors import UsageError
from vidi_tools.models.backbones import Blueprint, Classifier
from vidi_tools.models.hub import autocast, find_weights, pick_device

# Table 3, for videos and for images. The last two rows are not in it.
_RECIPES = {
    "timesformer": (Recipe("sgd", "bce", 0.01, "steps"), Recipe("adam", "ce", 0.005, "constant")),
    "vit": (
        Recipe("sgd", "bce", 0.25, "plateau", loss_scale=1 / 43, longest_gradient=1),
        Recipe("sgd", "ce", 0.001, "lambda"),
    ),
    "resnet18": (Recipe("adam", "bce", 1e-4, "constant"), Recipe("adam", "ce", 1e-4, "constant")),
    "devnet": (Recipe("adam", "bce", 1e-4, "constant"),) * 2,
}
_FEWEST_STEPS = 16  # in an epoch, which a small corpus gets from smaller batches
_CPU_VALUES = 3200 * 768  # tokens times width in one pass, which takes about 3 GB


class FineTuner(Learner):
    """One of the networks, with its recipe."""

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self.options = setting.options
        self.device, self.frames = pick_device(self.options.device), self.options.frames or 1
        self.crops = 3 if self.options.model == "timesformer" else 1

    def fit(self, train: Sequence[Example], val: Sequence[Example]) -> dict[str, Any]:
        options, folder = self.options, self.setting.folder
        weights = find_weights(options.weights or "")
        self.plan = Blueprint.read(
            options.model if options.model in ("timesformer", "vit") else "resnet", weights
        )
        recipe = _RECIPES[options.model][all(example.is_image for example in train)]
        batch = options.batch or min(recipe.batch, max(len(train) // _FEWEST_STEPS, 4))
        if min(batch, len(train)) < team.size():
            raise UsageError(
                f"a batch needs a clip for each of the {team.size()} processes. Raise --batch."
            )
        self.recipe = replace(
            recipe,
            epochs=options.epochs or recipe.epochs,
            rate=options.rate or recipe.rate,
            batch=min(batch, len(train)),
            flips=options.flip,
        )
        torch.manual_seed(options.seed)
        self.network = Classifier(self.plan, self.frames, len(self.setting.classes), weights)
        clips, held_out = self.clips(train, 1), self.clips(val, 1)
        # The head starts at each class's share, so that the first steps do not wreck the rest.
        share = (clips.truth.sum(0) + 1) / (len(train) + 2)
        self.network.head.bias.data = torch.from_numpy(share).float().logit()

        def validate() -> tuple[float, float]:
            if not val:
                return 0.0, 0.0  # Then the last epoch is the one that is kept.
            logits, truth = self.outputs(held_out), torch.from_numpy(held_out.truth).float()
            top1 = hits(logits.numpy(), held_out.truth, 1).mean()
            return float(100 * top1), float(self.recipe.cost(logits, truth)) / len(val)

        if not val and self.recipe.schedule == "plateau":
            self.recipe = replace(self.recipe, schedule="steps")
        trainer = Trainer(self.network, self.recipe, self.device, self._at_once())
        checkpoint = folder / "checkpoint.pt"
        history = trainer.fit(
            clips, len(train), validate, options.seed, checkpoint, self.setting.progress
        )
        if team.leads():
            save_file(
                {k: t.contiguous() for k, t in self.network.state_dict().items()},
                folder / WEIGHTS_FILE,
            )
        notes = {"recipe": asdict(self.recipe), "history": history, "blueprint": asdict(self.plan)}
        return notes | ({"sure": sure_scores(clips.truth)} if recipe.loss == "ce" else {})

    def load(self, notes: dict[str, Any]) -> None:
        self.plan, self.recipe = Blueprint(**notes["blueprint"]), Recipe(**notes["recipe"])
        self.network = Classifier(self.plan, self.frames, len(self.setting.classes), None)
        self.network.load_state_dict(load_file(self.setting.folder / WEIGHTS_FILE))
        self.network.to(self.device)

    def scores(self, examples: Sequence[Example]) -> NDArray[Any]:
        logits = self.outputs(self.clips(examples, self.crops)).double()
        return (logits.softmax(1) if self.recipe.loss == "ce" else logits.sigmoid()).numpy()

    def clips(self, examples: Sequence[Example], crops: int) -> Frames:
        """The clips' frames, which are decoded first where the cache lacks them."""
        setting, size = self.setting, self.plan.size
        cache = Frames.store(
            setting.caches, examples[team.share()], size, self.frames, setting.progress
        )
        team.wait()
        truth = self.truth(examples)
        return Frames(cache, examples, truth, size, self.frames, self.options.sampling, crops)

    def _at_once(self) -> int:
        """CUDA starts with the whole batch, and halves that for as long as it does not fit."""
        backbone = self.network.backbone
        fits = max(_CPU_VALUES // (self.frames * backbone.places * backbone.width), 1)
        return self.recipe.batch if self.device.type == "cuda" else min(fits, self.recipe.batch)

    def outputs(self, clips: Frames, features: bool = False) -> torch.Tensor:
        """The mean over the crops, which ranks the classes as their sum does."""
        run = self.network.eval().features if features else self.network.eval()
        own, step = range(len(clips))[team.share()], min(self._at_once(), 8)
        plan = [
            [(n, None) for n in own[first : first + step]] for first in range(0, len(own), step)
        ]
        rows: list[torch.Tensor] = []
        with torch.inference_mode(), autocast(self.device):
            for pixels, _ in batches(clips, plan, self.device):
                views = levels(pixels.view(-1, self.frames, *pixels.shape[2:]))
                rows += run(views).float().unflatten(0, (len(pixels), -1)).mean(1).cpu().unbind()
        shares = team.gather(dict(zip(own, rows, strict=True)))
        return torch.stack([shares[number % len(shares)][number] for number in range(len(clips))])
