"""The base class of baselines that fit SVMs on several channels and fuse their scores.

A *channel* is one way to make a vector of a clip, such as its motion or its sound. *Late fusion*
averages the channels' scores. *Early fusion* fits one more SVM on all their vectors joined.

Baselines import this module, so it imports numpy and scikit-learn only inside methods.
"""

from abc import abstractmethod
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, ClassVar

from vidi_tools.bench.arrays import Array, Parameters
from vidi_tools.bench.data.examples import ClipData, Example
from vidi_tools.bench.interface import ClipBaseline, Notes, RunContext, Settings
from vidi_tools.bench.options import BenchOptions
from vidi_tools.bench.training.limits import MAX_KERNEL_CLIPS

if TYPE_CHECKING:
    from vidi_tools.bench.features.channels import Channel
    from vidi_tools.bench.training.svm import Kernel
    from vidi_tools.corpus.local.cache import Cache

# The names of the fused variants, in results and in the weights file.
_LEARNT_FUSION = "fused, learnt weights"
_EQUAL_FUSION = "fused, equal weights"
_EARLY_FUSION = "fused early"
_AMPLE_VALIDATION_CLIPS = 500  # With this many, the weights are learnt without cross-validation.
_VERSION = 2  # Raise it when the codebooks, the SVMs or their fusion would give another result.


class LateFusionBaseline(ClipBaseline):
    """A baseline whose scores are its channels' scores, fused with learnt weights.

    Each channel alone and the other fusions are reported as variants.
    """

    max_training_clips = MAX_KERNEL_CLIPS
    svm_resamples: ClassVar[int] = 1  # see `svm.fit_svm`
    has_early_fusion: ClassVar[bool] = False

    @classmethod
    def training_settings(cls, options: BenchOptions, data: ClipData) -> Settings:
        return {
            "late_fusion_version": _VERSION,
            "svm_resamples": cls.svm_resamples,
            "has_early_fusion": cls.has_early_fusion,
        }

    def __init__(self, context: RunContext) -> None:
        super().__init__(context)
        self._channels = self.make_channels()
        # Each channel's codebook and SVMs, and the fusion weights.
        self._parameters: dict[str, Parameters] = {}
        # A run asks for the validation and test scores more than once, and encoding is slow.
        self._recent_svm_scores = lru_cache(maxsize=2)(self._svm_scores)

    @abstractmethod
    def make_channels(self) -> dict[str, Channel]:
        """Return the channels, by the names under which they are reported and stored."""

    def cache(self, method: str, *settings: object) -> Cache:
        """Return the cache for a channel's descriptors. `method` is a key of `feature_versions`."""
        from vidi_tools.corpus.local.cache import Cache

        version = self.feature_versions()[method]
        return Cache.for_method(self.context.corpus_root, method, version, *settings)

    def fit(self, train: Sequence[Example], val: Sequence[Example]) -> Notes:
        from vidi_tools.bench.training.parameter_files import save_parameters
        from vidi_tools.bench.training.svm import fit_svm

        for name, channel in self._channels.items():
            self._parameters[_codebook_key(name)] = channel.fit_codebook(train)
        train_features = self._encode(train)
        targets = self.targets(train)
        seed = self.context.options.seed
        for name, features in train_features.items():
            self._parameters[name] = fit_svm(
                features, targets, self._kernel(name), resamples=self.svm_resamples, seed=seed
            )
        weights = self._fit_fusion_weights(train, train_features, val)
        self._parameters[_LEARNT_FUSION] = {"weights": weights}
        save_parameters(self._parameters, self.context.weights_file)
        return {"fusion_weights": dict(zip(self._channels, weights.tolist(), strict=True))}

    def load(self, notes: Notes) -> None:
        from vidi_tools.bench.training.parameter_files import load_parameters

        self._parameters = load_parameters(self.context.weights_file)

    def scores(self, examples: Sequence[Example]) -> Array:
        return self.variant_scores(examples)[_LEARNT_FUSION]

    def variant_scores(self, examples: Sequence[Example]) -> dict[str, Array]:
        import numpy as np

        from vidi_tools.bench.training.score_fusion import fuse_scores

        variants = dict(self._recent_svm_scores(tuple(examples)))
        channel_scores = [variants[name] for name in self._channels]
        learnt_weights = self._parameters[_LEARNT_FUSION]["weights"]
        variants[_EQUAL_FUSION] = np.mean(channel_scores, axis=0)
        variants[_LEARNT_FUSION] = fuse_scores(channel_scores, learnt_weights)
        return variants

    def _kernel(self, name: str) -> Kernel:
        return self._channels[name].kernel if name in self._channels else "linear"

    def _fit_fusion_weights(
        self, train: Sequence[Example], train_features: dict[str, Array], val: Sequence[Example]
    ) -> Array:
        """Return a weight for each channel. With no clip to hold out, they are equal.

        A small validation set cannot tell the channels apart. So the training clips count too, each
        scored by SVMs that have not seen its group.
        """
        import numpy as np

        from vidi_tools.bench.training.group_folds import group_folds
        from vidi_tools.bench.training.score_fusion import learn_fusion_weights

        held_out = list(val)
        score_sets = [self._recent_svm_scores(tuple(val))] if val else []
        folds = group_folds(train)
        if folds.any() and len(val) < _AMPLE_VALIDATION_CLIPS:
            held_out += train
            score_sets.append(self._out_of_fold_scores(train_features, self.targets(train), folds))
        if not held_out:
            return np.full(len(self._channels), 1 / len(self._channels))
        scores = [np.vstack([each[name] for each in score_sets]) for name in self._channels]
        return learn_fusion_weights(scores, self.targets(held_out), self.context.options.seed)

    def _out_of_fold_scores(
        self, features: dict[str, Array], targets: Array, folds: Array
    ) -> dict[str, Array]:
        """Return each channel's scores of the training clips, from SVMs on the other folds."""
        from vidi_tools.bench.training.svm import cross_validated_scores

        seed = self.context.options.seed
        return {
            name: cross_validated_scores(
                features[name], targets, channel.kernel, folds, self.svm_resamples, seed
            )
            for name, channel in self._channels.items()
        }

    def _svm_scores(self, examples: Sequence[Example]) -> dict[str, Array]:
        """Return the scores of each channel's SVMs, and those of early fusion if there is any."""
        from vidi_tools.bench.training.svm import decision_scores

        return {
            name: decision_scores(self._parameters[name], features)
            for name, features in self._encode(examples).items()
        }

    def _encode(self, examples: Sequence[Example]) -> dict[str, Array]:
        """Return each channel's vectors, and for early fusion all of them joined."""
        import numpy as np

        features = {}
        for name, channel in self._channels.items():
            codebook = self._parameters.get(_codebook_key(name), {})  # An empty one is not stored.
            features[name] = channel.encode(codebook, examples)
        if self.has_early_fusion:
            features[_EARLY_FUSION] = np.hstack(list(features.values()))
        return features


def _codebook_key(channel_name: str) -> str:
    return f"{channel_name} codebook"
