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


def paper_results(result: BenchResult) -> list[PaperResult]:
    """Return the paper's rows to set beside a whole result on VIDI's clips and classes, or none."""
    is_comparable = result.on_vidi and not result.partial and not result.target
    return list(_ON_VIDI) if is_comparable else []
