"""JSON Schemas of the files and outputs. `python -m vidi_tools.api.schemas DIR` writes them."""

import json
import re
import sys
from pathlib import Path

from pydantic import TypeAdapter

from vidi_tools.corpus.local.settings import LocalSettings
from vidi_tools.corpus.query.listing import ListedClip
from vidi_tools.corpus.splits.settings import SplitSettings
from vidi_tools.corpus.store.team_settings import Settings
from vidi_tools.records.lexicon import Lexicon
from vidi_tools.records.tables import TABLES
from vidi_tools.records.taxonomy import Taxonomy
from vidi_tools.sources.published import Pin

MODELS: list[type] = [
    *TABLES,
    Taxonomy,
    Lexicon,
    Pin,
    LocalSettings,
    SplitSettings,
    Settings,
    ListedClip,
]


def schemas() -> dict[str, str]:
    """The text of each schema, by file name."""
    return {
        re.sub(r"\B(?=[A-Z])", "-", model.__name__).lower() + ".json": (
            json.dumps(TypeAdapter(model).json_schema(), indent=2) + "\n"
        )
        for model in MODELS
    }


if __name__ == "__main__":
    for name, text in schemas().items():
        Path(sys.argv[1], name).write_text(text, encoding="utf-8")
