"""Any video or image classifier of transformers, fine-tuned with one common recipe."""

from dataclasses import replace

from vidi_tools.bench.data.examples import ClipData
from vidi_tools.bench.options import BenchOptions
from vidi_tools.bench.training.finetune import FineTunedBaseline
from vidi_tools.bench.training.recipe import Recipe
from vidi_tools.errors import UsageError


class Finetune(FineTunedBaseline):
    """The classifier that `--weights` names, with its own preprocessing and number of frames."""

    name = "finetune"
    summary = "Fine-tune any video or image classifier, given as --weights."
    version = 1

    architecture = "transformers"
    video_recipe = Recipe(
        optimiser="adamw",
        loss="bce",
        rate=1e-4,
        schedule="lambda",
        longest_gradient=1,
        weight_decay=0.05,
    )
    image_recipe = replace(video_recipe, loss="ce")

    @classmethod
    def check_options(cls, options: BenchOptions) -> None:
        if not options.weights:
            raise UsageError(
                "`finetune` needs a model, as a name on the Hugging Face Hub or a folder. "
                "For example: --weights MCG-NJU/videomae-base-finetuned-kinetics"
            )

    @classmethod
    def with_defaults(cls, options: BenchOptions, data: ClipData) -> BenchOptions:
        """Return the options with a video model's own number of frames, or else with one."""
        from vidi_tools.models.hub import find_weights
        from vidi_tools.models.preprocessing import choose_frame_count

        weights = find_weights(options.weights or "")
        frames = choose_frame_count(weights, options.frames, image_model_default=1)
        return replace(options, frames=frames)
