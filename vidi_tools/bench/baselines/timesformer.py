"""TimeSformer, the best model in the VIDI paper. The recipes are from the paper's Table 3."""

from vidi_tools.bench.training.finetune import FineTunedBaseline
from vidi_tools.bench.training.recipe import Recipe

_KINETICS_WEIGHTS = "facebook/timesformer-base-finetuned-k400"


class TimeSformer(FineTunedBaseline):
    """A video transformer with divided space-time attention, fine-tuned whole."""

    name = "timesformer"
    summary = "Fine-tune TimeSformer, as in the paper."
    version = 1
    default_weights = (_KINETICS_WEIGHTS,)
    weights_notice = f"{_KINETICS_WEIGHTS} is for non-commercial use only (CC BY-NC 4.0)."
    weights_hint = "Or start from a ViT: --weights google/vit-base-patch16-224"
    default_frames = 8

    architecture = "timesformer"
    video_recipe = Recipe(optimiser="sgd", loss="bce", rate=0.01, schedule="steps")
    image_recipe = Recipe(optimiser="adam", loss="ce", rate=0.005, schedule="constant")
    test_crops = 3
