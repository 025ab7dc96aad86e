"""Gather what the report shows, and render it with the Jinja templates in templates/."""

from pathlib import Path

import jinja2

from vidi_tools.corpus import Corpus
from vidi_tools.corpus.local.clip_files import fetch_failures, files_on_disk
from vidi_tools.corpus.query.published import holds_published_annotations
from vidi_tools.corpus.query.summary import describe_length
from vidi_tools.corpus.splits.contents import read_records
from vidi_tools.corpus.splits.evidence import read_footage
from vidi_tools.fileio.atomic import write_user_file
from vidi_tools.jobs import Progress
from vidi_tools.records.clips import STATUSES
from vidi_tools.records.patches import Patch
from vidi_tools.records.videos import link_to, short_name
from vidi_tools.report import statistics
from vidi_tools.report.defects import summarise_quality
from vidi_tools.report.runs import read_run_scores
from vidi_tools.report.thumbnails import contact_sheets, sequence_strips


def report(
    corpus: Corpus, target: Path | str | None = None, progress: Progress | None = None
) -> Path:
    """Write the report, a page that needs no other file, and return its path.

    By default the file is report.html in the corpus.
    """
    progress = progress or Progress()
    records = read_records(corpus)
    all_clips = records.clips
    by_status = {
        status: [clip for clip in all_clips if clip.status == status] for status in STATUSES
    }
    accepted = by_status["accepted"]
    patches = corpus.rows(Patch)
    files = files_on_disk(corpus, accepted)
    all_files = files | files_on_disk(corpus, by_status["proposed"])
    footage = read_footage(corpus, accepted, files, was_just_compared=False)
    failures = fetch_failures(corpus, (clip for clip in accepted if clip.id not in files))

    html = _page_template().render(
        corpus_name=corpus.root.name,
        is_vidi=holds_published_annotations(corpus),
        totals=statistics.count_totals(all_clips, all_files),
        totals_by_status={
            status: statistics.count_totals(clips, all_files) for status, clips in by_status.items()
        },
        distributions=statistics.measure_distributions(accepted, failures),
        duplicates=statistics.count_duplicates(all_clips, records.pairs, records.groups),
        quality=summarise_quality(corpus.root, accepted, files, progress),
        splits=statistics.measure_splits(corpus, records, footage),
        events=statistics.count_events(patches),
        runs=read_run_scores(corpus.root),
        contact_sheets=contact_sheets(accepted, files, progress),
        sequence_strips=sequence_strips(corpus.root, patches),
    )
    path = Path(target or corpus.root / "report.html")
    write_user_file(path, html.encode(), ".html", ".htm")
    return path


def _page_template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {
        "thousands": "{:,}".format,
        "describe_length": describe_length,
        "short_name": short_name,
        "source_url": lambda clip: link_to(clip.video, clip.start),
    }
    return environment.get_template("page.html")
