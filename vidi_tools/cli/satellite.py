"""vidi satellite"""

import json
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from vidi_tools import api, extras
from vidi_tools.cli.common import (
    count,
    engine_option,
    json_option,
    open_corpus,
    picture_option,
    print_table,
    say,
    tally,
)
from vidi_tools.cli.progress import Bars
from vidi_tools.records.patches import Patch

_FILE = click.Path(exists=True, path_type=Path)


@click.group()
def satellite() -> None:
    """Sentinel-2 sequences around a flood."""


def _box(
    context: click.Context, option: click.Parameter, text: str | None
) -> tuple[float, ...] | None:
    if text is None:
        return None
    numbers = re.split(r"[\s,;]+", text.strip(" []()"))
    if len(numbers) != 4 or not all(re.fullmatch(r"[-+]?\d+(\.\d*)?", each) for each in numbers):
        raise click.BadParameter("give four numbers, as in 10.9,45.3,11.1,45.5")
    return tuple(map(float, numbers))


@satellite.command()
@click.option(
    "--event", type=_FILE, help="A Copernicus EMS product (zip, folder or file), or GeoJSON."
)
@click.option("--mapped", type=_FILE, help="With plain GeoJSON, the area that was mapped.")
@click.option("--bbox", callback=_box, metavar="W,S,E,N", help="The place, or a part of the map.")
@click.option(
    "--date", metavar="DAY", help="The flood's. By default, that of the map's first image."
)
@click.option("--name", help="The event's. By default, the activation's or the file's.")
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
def fetch(dry_run: bool, as_json: bool, **choices: Any) -> None:
    """Fetch 45 days of scenes on each side of a flood, in labelled patches."""
    extras.require("satellite", "`vidi satellite`")
    corpus, options = open_corpus(), api.SatelliteOptions(**choices)
    if dry_run:
        plan = api.plan_sequences(corpus, options)
        _print(plan.patches, as_json)
        say(
            f"About {plan.bytes / 1e6:,.0f} MB, or {plan.processing_units:,} processing units "
            "on Sentinel Hub."
        )
        return
    with Bars() as bars:
        result = api.fetch_sequences(corpus, options, bars)
    _print(result.patches, as_json)
    hidden = sum(patch.days_to_clear is None for patch in result.patches)
    say(
        f"Fetched {count(result.fetched, 'scene')}. Patches with no clear scene after the "
        f"event: {hidden:,}."
    )


@satellite.command("list")
@json_option
def list_(as_json: bool) -> None:
    """List the patches."""
    _print(open_corpus().rows(Patch), as_json)


@satellite.command()
@click.argument("patch_id", metavar="ID")
@picture_option
def show(patch_id: str, picture: Path | None) -> None:
    """Draw a sequence in true colour, with the flood's outline."""
    extras.require("satellite", "`vidi satellite`")
    click.echo(api.show_sequence(open_corpus(), patch_id, picture))


def _print(patches: Sequence[Patch], as_json: bool) -> None:
    columns = [column for column in Patch.columns() if column not in ("x", "y")]
    if as_json:
        for patch in patches:
            click.echo(json.dumps(patch.values(*columns) | {"bounds": patch.bounds}))
    else:
        print_table(
            columns, ([patch.cell(column) or "-" for column in columns] for patch in patches)
        )
    say(
        f"{count(len(patches), 'patch')}: "
        f"{tally(Counter(''.join(p.labels) or 'unlabelled' for p in patches))}"
    )
