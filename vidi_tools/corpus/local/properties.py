"""Record the size, frame rate, codec and sound of each clip's file."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

from vidi_tools.corpus.local.clip_database import clip_database
from vidi_tools.corpus.store.database import keys_or_all, sql_in
from vidi_tools.fileio.media_headers import MediaProperties, read_properties


def media_properties(
    root: Path, files: Mapping[str, Path], stamps: Mapping[str, str]
) -> dict[str, MediaProperties]:
    """Return the properties of some files in clips/, under the keys of `files` and `stamps`.

    A file that is new or has changed is read, and its properties are recorded.
    """
    if not files:
        return {}
    shared = cache(MediaProperties)  # A million clips have few distinct values.
    wanted = sql_in("name", keys_or_all([path.name for path in files.values()]))
    with clip_database(root) as database:
        rows = database.execute(f"SELECT * FROM properties WHERE {wanted.sql}", wanted.parameters)
        recorded = {f"{name} {stamp}": shared(*values) for name, stamp, *values in rows}

    properties = {}
    new_rows = []
    for key, path in files.items():
        stamp = stamps[key]
        found = recorded.get(f"{path.name} {stamp}")
        if found is None:
            found = read_properties(path)
            if found.codec:  # A file that could not be read may be readable next time.
                new_rows.append((path.name, stamp, *found))
        properties[key] = found
    if new_rows:
        with clip_database(root) as database:
            database.executemany("REPLACE INTO properties VALUES (?, ?, ?, ?, ?, ?, ?)", new_rows)
    return properties
