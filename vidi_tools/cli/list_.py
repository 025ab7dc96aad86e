"""The `vidi list` command, which prints clips as a table or as lines of JSON."""

import sys

import click
from pydantic import TypeAdapter

from vidi_tools import api
from vidi_tools.cli.common import filter_options, json_option, open_corpus, print_table
from vidi_tools.records.times import format_time

_TABLE_HEADER = ["id", "video", "start", "end", "lang", "status", "split", "media", "labels"]


@click.command("list")
@filter_options
@json_option
def list_(only: api.Filter, as_json: bool) -> None:
    """List clips. Filters may be repeated."""
    print_clips(api.list_clips(open_corpus(), only), as_json=as_json)


def print_clips(clips: list[api.ListedClip], *, as_json: bool) -> None:
    """Print clips to stdout, as lines of JSON or as a table."""
    if as_json:
        _print_json_lines(clips)
    else:
        print_table(_TABLE_HEADER, map(_table_row, clips))


def _print_json_lines(clips: list[api.ListedClip]) -> None:
    # pydantic writes bytes directly, which is much quicker than `json` for a million clips.
    to_json = TypeAdapter(api.ListedClip).dump_json
    sys.stdout.buffer.writelines(to_json(clip) + b"\n" for clip in clips)


def _table_row(clip: api.ListedClip) -> list[str]:
    """Return a clip's cells, in the order of `_TABLE_HEADER`."""
    media = "on disk" if clip.file else clip.failure
    if clip.provisional:
        media = "provisional"
    return [
        clip.id,
        clip.video,
        format_time(clip.start),
        format_time(clip.end),
        clip.lang or "-",
        clip.status,
        clip.split or "-",
        media or "-",
        "; ".join(clip.labels),
    ]
