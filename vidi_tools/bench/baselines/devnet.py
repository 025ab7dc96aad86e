"""DevNet: a fine-tuned CNN whose features are max-pooled over a clip's key frames."""

from collections.abc import Sequence

from vidi_tools.bench.arrays import Array
from vidi_tools.bench.data.examples import Example
from vidi_tools.bench.interface import Notes
from vidi_tools.bench.training import distributed
from vidi_tools.bench.training.finetune import FineTunedBaseline
from vidi_tools.bench.training.limits import MAX_KERNEL_CLIPS
from vidi_tools.bench.training.recipe import Recipe

_HEADS_FILE = "heads.safetensors"


class DevNet(FineTunedBaseline):
    """The scores are the network's logistic outputs.

    The variants are the two heads that DevNet's paper fits on the pooled features: an SVM and
    ridge regression, both with a chi-square kernel.
    """

    name = "devnet"
    summary = "Fine-tune a CNN that is pooled over key frames."
    version = 1
    default_weights = ("microsoft/resnet-18",)
    default_frames = 8
    max_training_clips = MAX_KERNEL_CLIPS

    architecture = "resnet"
    video_recipe = Recipe(optimiser="adam", loss="bce", rate=1e-4, schedule="constant")
    image_recipe = video_recipe

    def fit(self, train: Sequence[Example], val: Sequence[Example]) -> Notes:
        from vidi_tools.bench.training.parameter_files import save_parameters
        from vidi_tools.bench.training.svm import fit_chi2_ridge, fit_svm

        notes = super().fit(train, val)
        features = self._pooled_features(train)
        targets = self.targets(train)
        heads = {
            "SVM": fit_svm(features, targets, "chi2"),
            "kernel ridge": fit_chi2_ridge(features, targets),
        }
        if distributed.is_main_process():
            save_parameters(heads, self.context.folder / _HEADS_FILE)
        distributed.barrier()  # Every process reads the file next.
        return notes

    def variant_scores(self, examples: Sequence[Example]) -> dict[str, Array]:
        from vidi_tools.bench.training.parameter_files import load_parameters
        from vidi_tools.bench.training.svm import decision_scores

        heads = load_parameters(self.context.folder / _HEADS_FILE)
        features = self._pooled_features(examples)
        return {name: decision_scores(heads[name], features) for name in sorted(heads)}

    def _pooled_features(self, examples: Sequence[Example]) -> Array:
        """Return each clip's features, scaled to add up to 1 as the chi-square kernel expects."""
        from sklearn.preprocessing import normalize

        features: Array = normalize(self.network.features(examples), "l1")
        return features
