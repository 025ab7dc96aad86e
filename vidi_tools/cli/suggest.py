"""The `vidi suggest` command, which prints suggested labels and doubts about accepted ones."""

import json
from itertools import islice
from typing import Any

import click

from vidi_tools import api
from vidi_tools.cli.common import (
    device_option,
    engine_option,
    format_count,
    json_option,
    open_corpus,
    print_table,
    say,
    siglip_option,
)
from vidi_tools.cli.progress import ProgressBars
from vidi_tools.records.videos import short_name

_JSON_SUGGESTIONS = 5
_TABLE_SUGGESTIONS = 3


@click.command()
@click.option(
    "--audit", is_flag=True, help="List accepted clips whose labels seem wrong or incomplete."
)
@siglip_option
@device_option
@engine_option
@json_option
def suggest(audit: bool, as_json: bool, **options: Any) -> None:
    """Rank the classes for each clip on disk, and save the rankings for `vidi review`.

    It learns from the accepted labels, and changes no label.
    """
    with ProgressBars() as bars:
        results = api.suggest(open_corpus(), progress=bars, **options)
    doubts = api.audit_labels(results)
    doubt_kinds = {doubt.suggested.clip.id: doubt.kind for doubt in doubts}
    shown = [doubt.suggested for doubt in doubts] if audit else results
    if as_json:
        for result in shown:
            click.echo(_json_line(result, doubt_kinds.get(result.clip.id)))
    else:
        rows = [_table_row(result, doubt_kinds.get(result.clip.id)) for result in shown]
        print_table(["id", "video", "labels", "doubt", "suggestions"], rows)
    say(
        f"Scored {format_count(len(results), 'clip')}; {len(doubts):,} in doubt. "
        "Go through them with `vidi review`."
    )


def _json_line(result: api.Suggested, doubt_kind: str | None) -> str:
    best = islice(result.suggestion.scores.items(), _JSON_SUGGESTIONS)
    fields = {
        "id": result.clip.id,
        "suggestions": [{"label": label, "score": score} for label, score in best],
        "model": result.suggestion.model,
        "doubt": doubt_kind,
    }
    return json.dumps(fields)


def _table_row(result: api.Suggested, doubt_kind: str | None) -> list[str]:
    clip = result.clip
    labels = "; ".join(clip.labels)
    best = islice(result.suggestion.scores.items(), _TABLE_SUGGESTIONS)
    suggestions = ", ".join(f"{label} {score:.2f}" for label, score in best)
    return [clip.id, short_name(clip.video), labels or "-", doubt_kind or "-", suggestions]
