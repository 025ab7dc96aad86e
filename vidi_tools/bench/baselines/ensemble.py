"""UTAOS's system for flood pictures (MediaEval 2019), an ensemble over pretrained networks."""

from typing import TYPE_CHECKING

from vidi_tools.bench.training.late_fusion import LateFusionBaseline

if TYPE_CHECKING:
    from vidi_tools.bench.features.channels import Channel


class Ensemble(LateFusionBaseline):
    """Linear SVMs on the features of several frozen networks, each of which is a channel."""

    name = "ensemble"
    summary = "SVMs on several pretrained networks, and their fusions."
    version = 1
    default_weights = (
        "microsoft/resnet-50",
        "facebook/dinov2-small",
        "google/vit-base-patch16-224",
    )
    default_frames = 2

    svm_resamples = 5
    has_early_fusion = True

    @classmethod
    def feature_versions(cls) -> dict[str, int]:
        from vidi_tools.models import features

        return {"features": features.VERSION}

    def make_channels(self) -> dict[str, Channel]:
        from vidi_tools.bench.features.channels import Channel
        from vidi_tools.models.features import FeatureExtractor

        options = self.context.options
        channels: dict[str, Channel] = {}
        for position, weights in enumerate(self.weight_names(options), start=1):
            extractor = FeatureExtractor(weights, options.frames or 1, options.device)
            name = extractor.name
            if name in channels:  # Two folders can have the same last name.
                name = f"{name} {position}"
            channels[name] = Channel(
                self.context, self.cache("features", extractor.mark), extractor
            )
        return channels
