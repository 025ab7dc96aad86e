"""vidi suggest"""

import json
from itertools import islice
from typing import Any

import click

from vidi_tools import api
from vidi_tools.cli.common import (
    count,
    device_option,
    engine_option,
    json_option,
    open_corpus,
    print_table,
    say,
    siglip_option,
)
from vidi_tools.cli.progress import Bars
from vidi_tools.records.videos import short_name


@click.command()
@click.option(
    "--audit", is_flag=True, help="List accepted clips whose labels seem wrong or incomplete."
)
@siglip_option
@device_option
@engine_option
@json_option
def suggest(audit: bool, as_json: bool, **options: Any) -> None:
    """Rank the classes for each clip on disk. Only a person makes them labels."""
    with Bars() as bars:
        found = api.suggest(open_corpus(), progress=bars, **options)
    doubts = {
        each.clip.id: doubt
        for each in found
        if each.clip.status == "accepted" and (doubt := each.suggestion.doubt(each.clip.labels))
    }
    shown = (
        sorted((e for e in found if e.clip.id in doubts), key=lambda e: -doubts[e.clip.id][2])
        if audit
        else found
    )
    rows = []
    for each in shown:
        clip, scores = each.clip, each.suggestion.scores
        kind = doubts[clip.id][0] if clip.id in doubts else None
        if as_json:
            best = [{"label": label, "score": score} for label, score in islice(scores.items(), 5)]
            click.echo(
                json.dumps(
                    {
                        "id": clip.id,
                        "suggestions": best,
                        "model": each.suggestion.model,
                        "doubt": kind,
                    }
                )
            )
        best_three = ", ".join(f"{label} {score:.2f}" for label, score in islice(scores.items(), 3))
        rows.append(
            [
                clip.id,
                short_name(clip.video),
                "; ".join(clip.labels) or "-",
                kind or "-",
                best_three,
            ]
        )
    if not as_json:
        print_table(["id", "video", "labels", "doubt", "suggestions"], rows)
    say(
        f"Scored {count(len(found), 'clip')}; {len(doubts):,} in doubt. Go through them with "
        "`vidi review`."
    )
