"""NII-UIT's system for detecting violent scenes, which fuses stills, motion and sound."""

from typing import TYPE_CHECKING

from vidi_tools.bench.training.late_fusion import LateFusionBaseline

if TYPE_CHECKING:
    from vidi_tools.bench.features.channels import Channel

_MOTION_PCA_DIMENSIONS = 128


class Fusion(LateFusionBaseline):
    """SVMs on hand-crafted features: dense SIFT, dense trajectories and MFCC."""

    name = "fusion"
    summary = "Stills, motion and sound: each alone, and fused."
    version = 1

    @classmethod
    def feature_versions(cls) -> dict[str, int]:
        from vidi_tools.bench.features import mfcc, sift, trajectories

        return {"sift": sift.VERSION, "trajectories": trajectories.VERSION, "mfcc": mfcc.VERSION}

    def make_channels(self) -> dict[str, Channel]:
        from vidi_tools.bench.features import trajectories
        from vidi_tools.bench.features.bag_of_words import BagOfWordsChannel
        from vidi_tools.bench.features.fisher import FisherChannel
        from vidi_tools.bench.features.mfcc import mfcc
        from vidi_tools.bench.features.sift import dense_sift

        return {
            "stills": BagOfWordsChannel(self.context, self.cache("sift"), dense_sift),
            "motion": FisherChannel(
                self.context,
                self.cache("trajectories"),
                trajectories.dense_trajectories,
                column_blocks=[trajectories.HOG_HOF_COLUMNS, trajectories.MBH_COLUMNS],
                pca_dimensions=_MOTION_PCA_DIMENSIONS,
            ),
            "sound": FisherChannel(self.context, self.cache("mfcc"), mfcc),
        }
