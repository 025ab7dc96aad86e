"""vidi list"""

import sys

import click
from pydantic import TypeAdapter

from vidi_tools import api
from vidi_tools.cli.common import filter_options, json_option, open_corpus, print_table
from vidi_tools.records.times import format_time


@click.command("list")
@filter_options
@json_option
def list_(only: api.Filter, as_json: bool) -> None:
    """List clips. Filters may be repeated."""
    clips = api.list_clips(open_corpus(), only)
    if as_json:
        as_text = TypeAdapter(api.ListedClip).dump_json
        sys.stdout.buffer.writelines(as_text(clip) + b"\n" for clip in clips)
        return
    print_table(
        ["id", "video", "start", "end", "lang", "status", "split", "media", "labels"],
        (
            [
                *(clip.id, clip.video, format_time(clip.start), format_time(clip.end)),
                *(clip.lang or "-", clip.status, clip.split or "-"),
                "on disk" if clip.file else clip.failure or "-",
                "; ".join(clip.labels),
            ]
            for clip in clips
        ),
    )
