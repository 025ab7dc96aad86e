"""The accuracies that the VIDI paper reports in its Table 4."""

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from vidi_tools.bench.evaluation.results import BenchResult


class PaperResult(NamedTuple):
    """A row of the paper's table, in percent."""

    model: str
    top1: float
    top5: float


_ON_VIDI = [
    PaperResult("ViT", top1=61.78, top5=86.78),
    PaperResult("TimeSformer, 1 frame", top1=67.37, top5=90.59),
    PaperResult("TimeSformer, 8 frames", top1=76.56, top5=96.51),
]
_ON_INCIDENTS_DATASET = [
    PaperResult("ResNet-18", top1=77.3, top5=95.9),
    PaperResult("ViT", top1=78.5, top5=96.33),
    PaperResult("TimeSformer", top1=81.47, top5=96.95),
]


def paper_results(result: BenchResult) -> list[PaperResult]:
    """Return the paper's rows to set beside a result. A partial or a binary result gets none."""
    if result.partial or result.target:
        return []
    return list(_ON_INCIDENTS_DATASET if result.on_images else _ON_VIDI)
