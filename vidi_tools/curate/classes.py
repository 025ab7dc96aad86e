"""Add, rename and merge the classes of a corpus, in every file that names them.

A class is named in the taxonomy, in the lexicons (the search terms of each language), in the labels
of clips, and in the lists of frozen clips.
"""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from vidi_tools.corpus import Corpus, Edit
from vidi_tools.corpus.splits.frozen import frozen_checksum
from vidi_tools.corpus.splits.parts import rows_of_split
from vidi_tools.corpus.splits.settings import settings_file
from vidi_tools.corpus.store import layout
from vidi_tools.corpus.store.text_files import read_toml
from vidi_tools.curate.toml_edits import editing_toml, extend_array, rename_key
from vidi_tools.errors import UsageError
from vidi_tools.records.arguments import one_or_many
from vidi_tools.records.cells import one_line
from vidi_tools.records.clips import Clip, Span
from vidi_tools.records.lexicon import Lexicon
from vidi_tools.records.splits import FrozenClip, split_name
from vidi_tools.records.taxonomy import NEGATIVE, Taxonomy, normalise_name

MAX_CLASSES = 10_000


class ExtendedTaxonomy(NamedTuple):
    """A taxonomy after classes were added to it, with their sorted names."""

    taxonomy: Taxonomy
    new_classes: list[str]


def clean_class_name(typed: str) -> str:
    """Return a name that survives in a CSV cell, where `;` and `|` divide labels.

    The result is "" if nothing but separators is left.
    """
    name = one_line(re.sub("[;|]", " ", typed))
    return name if normalise_name(name) else ""


def add_classes(edit: Edit, taxonomy: Taxonomy, labels: Iterable[str]) -> ExtendedTaxonomy:
    """Add a class for each label that the taxonomy does not know, under its first spelling."""
    import tomlkit

    first_spellings: dict[str, str] = {}
    for label in labels:
        if not taxonomy.find(label):
            first_spellings.setdefault(normalise_name(label), label)
    names = sorted(first_spellings.values())
    if not names:
        return ExtendedTaxonomy(taxonomy, [])
    if len(taxonomy.classes) + len(names) > MAX_CLASSES:
        raise UsageError(
            f"these files have {len(names):,} new labels, and the limit is {MAX_CLASSES:,} "
            "classes. Check that the label column holds classes rather than captions."
        )
    old_text = edit.read(layout.TAXONOMY) or ""
    new_tables = "".join(f"\n[classes.{tomlkit.string(name).as_string()}]\n" for name in names)
    new_text = old_text.rstrip("\n") + "\n" + new_tables
    edit.write(layout.TAXONOMY, new_text)
    return ExtendedTaxonomy(layout.parse_taxonomy(new_text.encode()), names)


def new_class(corpus: Corpus, name: str, description: str = "", aliases: Sequence[str] = ()) -> str:
    """Add a class with no clips, and return its name as it is stored.

    If the class exists, it takes the description and gains the aliases.
    """
    name, *aliases = names = [clean_class_name(typed) for typed in [name, *one_or_many(aliases)]]
    if not all(names):
        raise UsageError("a class or an alias needs a name with a letter or a digit in it.")
    with corpus.edit() as edit:
        taxonomy = corpus.taxonomy
        name = next(
            (old for old in taxonomy.classes if normalise_name(old) == normalise_name(name)), name
        )
        for typed in names:
            if (meaning := taxonomy.find(typed)) and (meaning != name or meaning == NEGATIVE):
                raise UsageError(f"{typed!r} already means {meaning!r}. Choose another name.")
        add_classes(edit, taxonomy, [name])
        with editing_toml(edit, layout.TAXONOMY) as document:
            if description:
                document["classes"][name]["description"] = one_line(description)
            extend_array(document["classes"][name], "aliases", dict.fromkeys(aliases))
    return name


def rename_class(corpus: Corpus, old: str, new: str) -> int:
    """Give a class a new name everywhere, and return the number of its clips.

    The old name stays as an alias, so that other branches and imports still find the class.
    """
    with corpus.edit() as edit:
        taxonomy = corpus.taxonomy
        old = _resolve_class(taxonomy, old)
        new = clean_class_name(new)
        if not new or taxonomy.find(new) not in (None, old):
            raise UsageError(f"{new!r} is empty or taken. `vidi label merge` joins two classes.")
        clip_count = _replace_label(edit, old, new)
        for file in _checked_lexicon_files(corpus):
            rename_key(edit, file, table="terms", old=old, new=new)
        rename_key(edit, layout.TAXONOMY, table="classes", old=old, new=new)
        former_names = [*taxonomy.classes[old].aliases, old]
        aliases = [name for name in former_names if normalise_name(name) != normalise_name(new)]
        if aliases:
            with editing_toml(edit, layout.TAXONOMY) as document:
                document["classes"][new]["aliases"] = aliases
    return clip_count


def merge_classes(corpus: Corpus, old: str, into: str) -> int:
    """Merge the class `old` into another, and return the number of clips that `old` had.

    The other class takes over its clips, search terms, looks and places, and its names as aliases.
    """
    with corpus.edit() as edit:
        taxonomy = corpus.taxonomy
        old = _resolve_class(taxonomy, old)
        into = _resolve_class(taxonomy, into)
        if old == into:
            raise UsageError(f"both names mean {old!r}. Give two classes.")
        clip_count = _replace_label(edit, old, into)
        for file in _checked_lexicon_files(corpus):
            with editing_toml(edit, file) as document:
                terms = document.get("terms", {})
                old_terms = terms.pop(old, [])
                extend_array(terms, into, old_terms)
        old_class = taxonomy.classes[old]
        with editing_toml(edit, layout.TAXONOMY) as document:
            del document["classes"][old]
            extend_array(document["classes"][into], "aliases", [old, *old_class.aliases])
            extend_array(document["classes"][into], "looks", old_class.looks)
            extend_array(document["classes"][into], "places", old_class.places)
    return clip_count


def _resolve_class(taxonomy: Taxonomy, typed: str) -> str:
    """Return the class that a typed name means. `none` is a label, but is refused as a class."""
    name = taxonomy.resolve(typed)
    if name not in taxonomy.classes:
        raise UsageError(f"{name} is not a class. `vidi label set` makes clips negatives.")
    return name


def _replace_label(edit: Edit, old: str, new: str) -> int:
    """Replace a label in all clips and frozen clips, and return the number of clips that had it."""
    clips = [clip for clip in edit.table(Clip).values() if old in clip.labels]
    frozen_before = list(edit.table(FrozenClip).values())
    rows: list[Span] = [*clips, *(row for row in frozen_before if old in row.labels)]
    for row in rows:
        labels = {new if label == old else label for label in row.labels}
        edit.put(row.replace(labels=tuple(sorted(labels))))
    _update_frozen_checksums(edit, frozen_before)
    return len(clips)


def _update_frozen_checksums(edit: Edit, frozen_before: Sequence[FrozenClip]) -> None:
    """Rewrite the checksum of each frozen split whose labels this edit has changed.

    Only a checksum that matched before the edit is replaced, so earlier tampering still shows.
    """
    frozen_after = list(edit.table(FrozenClip).values())
    for name in set(map(split_name, frozen_before)):
        old_checksum = frozen_checksum(rows_of_split(name, frozen_before))
        new_checksum = frozen_checksum(rows_of_split(name, frozen_after))
        if old_checksum == new_checksum:
            continue
        if settings_text := edit.read(settings_file(name)):
            edit.write(settings_file(name), settings_text.replace(old_checksum, new_checksum))


def _checked_lexicon_files(corpus: Corpus) -> list[str]:
    """Return the names of the lexicon files. A broken one raises, before anything is written."""
    files = layout.lexicon_files(corpus.root)
    return [file for file in files if read_toml(Lexicon, corpus.root, file)]
