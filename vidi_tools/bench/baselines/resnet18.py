"""ResNet-18, the VIDI paper's convolutional baseline. The paper gives no recipe for it."""

from vidi_tools.bench.training.finetune import FineTunedBaseline
from vidi_tools.bench.training.recipe import Recipe


class ResNet18(FineTunedBaseline):
    """A small CNN on each clip's middle frame, fine-tuned whole."""

    name = "resnet18"
    summary = "Fine-tune ResNet-18 on middle frames."
    version = 1
    default_weights = ("microsoft/resnet-18",)
    default_frames = 1

    architecture = "resnet"
    video_recipe = Recipe(optimiser="adam", loss="bce", rate=1e-4, schedule="constant")
    image_recipe = Recipe(optimiser="adam", loss="ce", rate=1e-4, schedule="constant")
