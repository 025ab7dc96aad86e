"""Find the clips whose pictures are of least use, for the report."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from vidi_tools import jobs
from vidi_tools.corpus.local.quality import complete_quality
from vidi_tools.records.clips import Clip
from vidi_tools.records.picture_quality import Defect, Quality

_WORST_PER_DEFECT = 5
_MAX_NEWLY_MEASURED = 500  # so that the report of a large corpus stays quick


@dataclass(frozen=True)
class DefectiveClips:
    """The clips that have one defect."""

    defect: Defect
    count: int
    worst: list[Clip]  # the worst first


@dataclass(frozen=True)
class QualitySummary:
    """What the measures of the clips on disk show."""

    measured: int
    unmeasured: int
    defective: int
    by_defect: list[DefectiveClips]


def summarise_quality(
    root: Path, clips: Sequence[Clip], files: Mapping[str, Path], progress: jobs.Progress
) -> QualitySummary:
    """Count the clips with each defect, and name the worst. `files` is by clip id."""

    def measure_files(paths: Sequence[Path]) -> list[Quality | None]:
        from vidi_tools.media.clip_quality import measure_file

        return jobs.map_on_engine(measure_file, paths, progress, "measuring")

    qualities = complete_quality(root, files, measure_files, limit=_MAX_NEWLY_MEASURED)
    defective = [clip for clip in clips if clip.id in qualities and qualities[clip.id].defects]
    clips_by_defect = defaultdict(list)
    for clip in defective:
        for defect in qualities[clip.id].defects:
            clips_by_defect[defect].append(clip)
    return QualitySummary(
        measured=len(qualities),
        unmeasured=len(files) - len(qualities),
        defective=len(defective),
        by_defect=[
            _rank(defect, clips_by_defect[defect], qualities)
            for defect in Defect
            if defect in clips_by_defect
        ],
    )


def _rank(defect: Defect, clips: list[Clip], qualities: Mapping[str, Quality]) -> DefectiveClips:
    worst_first = sorted(clips, key=lambda clip: (-qualities[clip.id].excess(defect), clip.id))
    return DefectiveClips(defect, count=len(clips), worst=worst_first[:_WORST_PER_DEFECT])
