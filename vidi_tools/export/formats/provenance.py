"""Find whose work an export holds, and on what terms, for its card and its Croissant file."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from vidi_tools.corpus.query.published import count_published_clips
from vidi_tools.corpus.store import layout
from vidi_tools.export.bundle import Bundle
from vidi_tools.records.licences import UNKNOWN, parse_licence
from vidi_tools.records.taxonomy import Taxonomy

VIDI_PAPER = "VIDI: A Video Dataset of Incidents"
VIDI_URL = "https://github.com/vididataset/VIDI"

_OTHER = "other"  # what Hugging Face calls a licence that is not on its list


@dataclass(frozen=True)
class Provenance:
    """Where an export's annotations, classes and media come from."""

    own_clips: int  # that the team annotated, or imported from elsewhere
    published_clips: int  # that VIDI's authors annotated
    own_licence: str  # of the team's annotations, as vidi.toml states it, or `unknown`
    media_licences: Counter[str]  # the number of sources under each; empty with no media
    has_shipped_classes: bool

    @property
    def annotation_licences(self) -> list[str]:
        """The licences of the annotations. The team cannot grant one for those of VIDI."""
        own = [self.own_licence] if self.own_clips else []
        published = [UNKNOWN] if self.published_clips else []
        return list(dict.fromkeys([*own, *published]))

    @property
    def overall_licence(self) -> str:
        """The licence that covers all of the export, or `other` if no single one does."""
        first, *others = [*self.annotation_licences, *self.media_licences]
        is_shared = all(parse_licence(other) == parse_licence(first) for other in others)
        return first if is_shared else _OTHER


def find_provenance(bundle: Bundle, stated_licence: str) -> Provenance:
    """Return the provenance of the clips that a format has taken."""
    clips = bundle.exported_clips
    published_clips = count_published_clips(clips)
    sources = bundle.sources if bundle.with_media else []
    labels = {label for clip in clips for label in clip.labels}
    return Provenance(
        own_clips=len(clips) - published_clips,
        published_clips=published_clips,
        own_licence=_or_unknown(stated_licence),
        media_licences=Counter(_or_unknown(source.licence) for source in sources),
        has_shipped_classes=_has_shipped_class(bundle.corpus.taxonomy, labels),
    )


def _or_unknown(licence: str) -> str:
    return UNKNOWN if parse_licence(licence).name == UNKNOWN else licence


def _has_shipped_class(taxonomy: Taxonomy, labels: Iterable[str]) -> bool:
    """Return whether some label is a class that came with vidi, and not just a namesake of one."""
    shipped = layout.parse_taxonomy((layout.SHIPPED / "taxonomy.toml").read_bytes()).classes
    return any(
        taxonomy.classes[label].description == shipped[label].description
        or set(taxonomy.classes[label].places) & set(shipped[label].places)
        for label in shipped.keys() & taxonomy.classes.keys() & set(labels)
    )
