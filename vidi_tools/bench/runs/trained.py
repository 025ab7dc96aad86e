"""Open a finished run, to read its stored predictions or to score new examples."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from vidi_tools import extras
from vidi_tools.bench import registry
from vidi_tools.bench.arrays import Array
from vidi_tools.bench.data.examples import ClipData, Example
from vidi_tools.bench.interface import ClipBaseline, RunContext
from vidi_tools.bench.options import BenchOptions
from vidi_tools.bench.runs.folder import Run
from vidi_tools.bench.runs.footage import differing_keys, present_files, scored_contents
from vidi_tools.bench.runs.predictions import Predictions, current_classes, merge_columns
from vidi_tools.bench.runs.record import (
    RunRecord,
    find_pretrained_weights,
    joined_revisions,
    text_key,
)
from vidi_tools.corpus import Corpus
from vidi_tools.corpus.local.content import content_keys
from vidi_tools.corpus.store import layout
from vidi_tools.errors import UsageError, VidiError
from vidi_tools.jobs import Progress
from vidi_tools.records.clips import Clip

_FIRST_VERSION = 1  # of every method; the first release's runs record no version


class TrainedRun:
    """A finished run on clips, whose model is loaded on first use.

    Classes may have been renamed or merged since the run was trained. `classes` has their present
    names, and all scores that this object returns have a column for each of those.
    """

    def __init__(
        self,
        corpus_root: Path,
        name: Path | str,
        device: str | None = None,
        progress: Progress | None = None,
        *,
        needs_model: bool = True,
    ) -> None:
        if needs_model:  # The stored predictions can be read with no extra.
            extras.require("models", "A trained model")
        self.run = Run.find_finished(corpus_root, name)
        self.record: RunRecord = self.run.read_json("run")
        self.options = replace(BenchOptions(**self.record["options"]), device=device)
        baselines = registry.clip_baselines()
        if self.options.model not in baselines:
            raise UsageError(
                f"{self.run.folder} is a run of {self.options.model!r}, which this vidi lacks."
            )
        self.baseline = baselines[self.options.model]
        self._taxonomy = layout.read_taxonomy(corpus_root)
        self.classes = current_classes(self.record["classes"], self._taxonomy)
        # The positive class of a binary task.
        self.target = self.classes[0] if self.baseline.is_binary(self.options) else None
        self._context = RunContext(
            options=self.options,
            classes=self.record["classes"],
            taxonomy=self._taxonomy,
            corpus_root=corpus_root,
            folder=self.run.folder,
            progress=progress or Progress(),
        )

    @cached_property
    def model(self) -> ClipBaseline:
        """The loaded model. Its own scores are for the classes as they were in training."""
        for extra in self.baseline.required_extras:
            extras.require(extra, "A trained model")
        if not self.baseline.stores_all_weights:
            self._require_unchanged_weights()
            self._require_unchanged_features()
        model = self.baseline(self._context)
        model.load(self.run.read_json("notes"))
        return model

    def scores(self, examples: Sequence[Example]) -> Array:
        """Return scores from 0 to 1, with the shape (examples, classes)."""
        return self.to_current_columns(self.model.scores(examples))

    def open_set_scores(self, examples: Sequence[Example]) -> Array:
        """Return scores as `scores` does, for footage that may show none of the classes."""
        return self.to_current_columns(self.model.open_set_scores(examples))

    def to_current_columns(self, scores: Array) -> Array:
        """Convert scores from a column for each class in training to one for each of `classes`."""
        return merge_columns(scores, self.record["classes"], self._taxonomy)

    def column_indices(self, names: Sequence[str]) -> list[int]:
        """Return the index in `classes` of each class, given by a present or a former name."""
        return [self.classes.index(self._taxonomy.current_name(name)) for name in names]

    def stored_predictions(self, part: str) -> Predictions:
        """Return the stored predictions on `val` or `test`, with media keys in place of ids.

        A clip keeps its id when it is retimed, so an id does not say which footage was scored.
        """
        predictions = self.run.predictions(part).with_current_classes(self._taxonomy)
        retimed = self.record["retimed"]
        media_keys = [retimed.get(clip_id, clip_id) for clip_id in predictions.ids]
        return replace(predictions, ids=media_keys)

    @property
    def records_content(self) -> bool:
        """Whether the run knows the content of its clips' files. The first release's do not."""
        return "content_keys" in self.record

    def scored_contents(self, corpus: Corpus, part: str) -> dict[str, str]:
        """Return the content key of each file that was scored in a part, by media key, if known."""
        return scored_contents(corpus, self.run, self.record, part)

    def outdated_keys(self, corpus: Corpus, part: str, examples: Sequence[Example]) -> set[str]:
        """Return the media keys of those examples whose file or text is not the one it scored."""
        contents = {example.media_key: example.content for example in examples}
        texts = {example.media_key: text_key(example) for example in examples}
        with_other_file = differing_keys(self.scored_contents(corpus, part), contents)
        with_other_text = differing_keys(self.record.get("text_keys", {}), texts)
        return with_other_file | with_other_text

    def validation_predictions(self, corpus: Corpus) -> Predictions | None:
        """Return the stored predictions on `val`, less those of replaced files, or None if none."""
        if not self.record["clips"]["val"]:
            return None
        replaced = self._replaced_keys(corpus, "val")
        predictions = self.stored_predictions("val")
        valid_keys = [key for key in predictions.ids if key not in replaced]
        return predictions.select(valid_keys) if valid_keys else None

    def current_predictions(self, corpus: Corpus, part: str) -> Predictions:
        """Return the stored predictions, by id, of the clips whose span and file are unchanged."""
        predictions = self.run.predictions(part).with_current_classes(self._taxonomy)
        retimed = self.record["retimed"]
        replaced = self._replaced_keys(corpus, part)
        unchanged_ids = {
            clip.id
            for clip in corpus.rows(Clip, predictions.ids)
            if clip.media_key == retimed.get(clip.id, clip.id) and clip.media_key not in replaced
        }
        return predictions.select([each for each in predictions.ids if each in unchanged_ids])

    def used_in_training(self, examples: Sequence[Example]) -> list[Example]:
        """Return those examples that the run was trained on, with the files that they have now."""
        trained_ids = set(self.record["clips"]["train"])
        contents = {example.media_key: example.content for example in examples}
        replaced = differing_keys(self.recorded_contents("train"), contents)
        return [
            each for each in examples if each.id in trained_ids and each.media_key not in replaced
        ]

    def recorded_contents(self, part: str) -> dict[str, str]:
        """Return the content keys that run.json has for a part, by media key."""
        return self.record.get("content_keys", {}).get(part, {})

    def require_unseen_test(self, data: ClipData) -> None:
        """Raise VidiError if the run was trained or validated on a test clip, or on its group."""
        if self.options.zero_shot:
            return
        seen_ids = {*self.record["clips"]["train"], *self.record["clips"]["val"]}
        seen_groups = set()
        if not data.leak_percent:  # A split by clip shares groups on purpose.
            seen_groups = {data.group_of_video.get(video) for video in self.record["videos"]}
        # The split answers for the files that it has now, but not for those that were replaced.
        former_contents = {
            *self.recorded_contents("train").values(),
            *self.recorded_contents("val").values(),
        } - {each.content for each in data.parts["train"] + data.parts["val"]}
        if any(
            each.id in seen_ids or each.group in seen_groups or each.content in former_contents
            for each in data.parts["test"]
        ):
            raise VidiError(
                f"{self.run.folder.name} has seen some of today's test videos, or copies of "
                "them. Train again."
            )

    def _replaced_keys(self, corpus: Corpus, part: str) -> set[str]:
        """Return the media keys of a part's clips whose files are not those that were scored."""
        present_contents = content_keys(corpus, present_files(corpus, self.record, part))
        return differing_keys(self.scored_contents(corpus, part), present_contents)

    def _require_unchanged_features(self) -> None:
        """Raise VidiError if the model was fitted on another version of the features it reads."""
        recorded = self.record.get("features", {})
        for method, version in self.baseline.feature_versions().items():
            if version != recorded.get(method, _FIRST_VERSION):
                raise VidiError(
                    f"vidi computes {method} in another way than when {self.run.folder.name} was "
                    "made. Train again."
                )

    def _require_unchanged_weights(self) -> None:
        """Raise VidiError if a pretrained network is not the revision that the run was made on."""
        revisions = joined_revisions(find_pretrained_weights(self.baseline, self.options))
        if revisions != self.record.get("weights_revision", ""):
            raise VidiError(
                f"{self.options.weights} has changed since {self.run.folder.name} was made with "
                "it. Train again."
            )


def unverified_names(runs: Sequence[TrainedRun]) -> tuple[str, ...]:
    """Return the names of those runs that did not record the content of their clips' files."""
    return tuple(each.run.folder.name for each in runs if not each.records_content)
