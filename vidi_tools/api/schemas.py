"""Generate the JSON Schemas of a corpus's files and of `vidi list --json`.

`python -m vidi_tools.api.schemas DIR` writes them to a folder, as `make schemas` does.
"""

import json
import re
import sys
from pathlib import Path

from pydantic import TypeAdapter

from vidi_tools.corpus.local.settings import LocalSettings
from vidi_tools.corpus.query.listing import ListedClip
from vidi_tools.corpus.splits.settings import SplitSettings
from vidi_tools.corpus.store.team_settings import Settings
from vidi_tools.fileio.atomic import write_atomically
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
    """Return the text of each model's JSON Schema, by file name."""
    return {_file_name(model): _schema_text(model) for model in MODELS}


def _file_name(model: type) -> str:
    """Return the name of a model's schema file: `frozen-clip.json` for `FrozenClip`."""
    hyphenated = re.sub(r"\B(?=[A-Z])", "-", model.__name__)
    return f"{hyphenated.lower()}.json"


def _schema_text(model: type) -> str:
    schema = TypeAdapter(model).json_schema()
    return json.dumps(schema, indent=2) + "\n"


def write_schemas(folder: Path) -> None:
    """Write each model's JSON Schema to a file in `folder`."""
    for name, text in schemas().items():
        write_atomically(folder / name, text.encode())


if __name__ == "__main__":
    write_schemas(Path(sys.argv[1]))
