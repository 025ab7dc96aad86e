"""`vidi satellite`: fetch, list and draw Sentinel-2 sequences."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from vidi_tools import api, extras
from vidi_tools.cli.common import (
    engine_option,
    format_count,
    format_tally,
    json_option,
    open_corpus,
    picture_option,
    print_table,
    say,
)
from vidi_tools.cli.progress import ProgressBars
from vidi_tools.records.patches import Patch

_EXISTING_PATH = click.Path(exists=True, path_type=Path)
_DECIMAL_NUMBER = re.compile(r"[-+]?\d+(\.\d*)?")
_MAX_NAMED_ITEMS = 5
# JSON gives a patch's `bounds` in place of its corner.
_PRINTED_COLUMNS = [column for column in Patch.columns() if column not in ("x", "y")]


@click.group()
def satellite() -> None:
    """Sentinel-2 sequences around a flood."""


def _parse_bbox(
    context: click.Context, option: click.Parameter, text: str | None
) -> tuple[float, ...] | None:
    """Return the four numbers of --bbox. They may be in brackets, as other tools print them."""
    if text is None:
        return None
    numbers = re.split(r"[\s,;]+", text.strip(" []()"))
    if len(numbers) != 4 or not all(_DECIMAL_NUMBER.fullmatch(number) for number in numbers):
        raise click.BadParameter("give four numbers, as in 10.9,45.3,11.1,45.5")
    return tuple(map(float, numbers))


@satellite.command()
@click.option(
    "--event",
    type=_EXISTING_PATH,
    help="A Copernicus EMS product (zip, folder or file), or GeoJSON.",
)
@click.option("--mapped", type=_EXISTING_PATH, help="With plain GeoJSON, the area that was mapped.")
@click.option(
    "--bbox", callback=_parse_bbox, metavar="W,S,E,N", help="The place, or a part of the map."
)
@click.option(
    "--date", metavar="DAY", help="The flood's. By default, that of the map's first image."
)
@click.option("--name", help="The event's. By default, the activation's or the file's.")
@click.option(
    "--min-flood",
    type=float,
    metavar="FRACTION",
    help="Give no label to a patch with less flood than this share. Relabels the event.",
)
@click.option(
    "--relabel", is_flag=True, help="Replace the stored patches' labels and masks with this map's."
)
@click.option("--balance", is_flag=True, help="Keep as many flooded patches as dry ones.")
@click.option(
    "--backend",
    type=click.Choice(["stac", "sentinelhub"]),
    default="stac",
    help="stac needs no key.",
)
@click.option(
    "--catalogue",
    metavar="URL",
    default=api.SatelliteOptions.catalogue,
    help="Another STAC API like Earth Search.",
)
@click.option("--collection", default=api.SatelliteOptions.collection, help="Its L2A collection.")
@click.option("--dry-run", is_flag=True, help="Print the patches and their cost, with no network.")
@engine_option
@json_option
def fetch(dry_run: bool, as_json: bool, **option_values: Any) -> None:
    """Fetch 45 days of scenes on each side of a flood, in labelled patches."""
    extras.require("satellite", "`vidi satellite`")
    corpus = open_corpus()
    options = api.SatelliteOptions(**option_values)
    if dry_run:
        plan = api.plan_sequences(corpus, options)
        _print_patches(plan.patches, as_json)
        if plan.relabelled:
            say(f"Would relabel {format_count(len(plan.relabelled), 'stored patch')}.")
        say(
            f"About {plan.bytes / 1e6:,.0f} MB, or {plan.processing_units:,} processing units "
            "on Sentinel Hub."
        )
        return
    with ProgressBars() as bars:
        result = api.fetch_sequences(corpus, options, bars)
    _print_patches(result.patches, as_json)
    if result.relabelled:
        say(f"Relabelled {format_count(len(result.relabelled), 'stored patch')}. Run `vidi split`.")
    if result.skipped_items:
        _report_skipped(result.skipped_items)
    say(
        f"Fetched {format_count(result.fetched, 'scene')}. Patches with no clear scene after the "
        f"event: {result.without_clear_scene:,}."
    )


@satellite.command("list")
@json_option
def list_(as_json: bool) -> None:
    """List the patches."""
    _print_patches(api.list_patches(open_corpus()), as_json)


@satellite.command()
@click.argument("patch_id", metavar="ID")
@picture_option
def show(patch_id: str, picture: Path | None) -> None:
    """Draw a sequence in true colour, with the flood's outline."""
    extras.require("satellite", "`vidi satellite`")
    click.echo(api.show_sequence(open_corpus(), patch_id, picture))


def _report_skipped(item_ids: Sequence[str]) -> None:
    named = ", ".join(item_ids[:_MAX_NAMED_ITEMS])
    rest = ", ..." if len(item_ids) > _MAX_NAMED_ITEMS else ""
    say(
        f"Skipped {format_count(len(item_ids), 'catalogue item')} with a missing band or only "
        f"JPEG 2000 files: {named}{rest}"
    )


def _print_patches(patches: Sequence[api.Patch], as_json: bool) -> None:
    """Print patches as JSON lines or a table, and then their count by label on stderr."""
    if as_json:
        for patch in patches:
            click.echo(json.dumps(patch.values(*_PRINTED_COLUMNS) | {"bounds": patch.bounds}))
    else:
        print_table(_PRINTED_COLUMNS, map(_table_row, patches))
    say(f"{format_count(len(patches), 'patch')}: {format_tally(api.count_patch_labels(patches))}")


def _table_row(patch: api.Patch) -> list[str]:
    return [patch.cell(column) or "-" for column in _PRINTED_COLUMNS]
