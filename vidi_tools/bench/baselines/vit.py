"""ViT, the VIDI paper's single-frame transformer. The recipes are from the paper's Table 3."""

from vidi_tools.bench.options import BenchOptions
from vidi_tools.bench.training.finetune import FineTunedBaseline
from vidi_tools.bench.training.recipe import Recipe
from vidi_tools.errors import UsageError

_PAPER_CLASS_COUNT = 43


class Vit(FineTunedBaseline):
    """A vision transformer on each clip's middle frame, fine-tuned whole."""

    name = "vit"
    summary = "Fine-tune ViT-B/16 on middle frames."
    version = 1
    default_weights = ("google/vit-base-patch16-384",)
    default_frames = 1

    architecture = "vit"
    # A rate this high needs the loss averaged over the paper's classes, and clipped gradients.
    video_recipe = Recipe(
        optimiser="sgd",
        loss="bce",
        rate=0.25,
        schedule="plateau",
        loss_scale=1 / _PAPER_CLASS_COUNT,
        longest_gradient=1,
    )
    image_recipe = Recipe(optimiser="sgd", loss="ce", rate=0.001, schedule="lambda")

    @classmethod
    def check_options(cls, options: BenchOptions) -> None:
        if options.frames and options.frames > 1:
            raise UsageError(
                "a ViT sees one frame. For more, run `timesformer` with its --weights."
            )
