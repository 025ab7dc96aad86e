"""A run's folder changes with all that decides its result, and with nothing else."""

from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from vidi_tools import api
from vidi_tools.bench import registry
from vidi_tools.bench.baselines.ensemble import Ensemble
from vidi_tools.bench.baselines.probe import Probe
from vidi_tools.bench.baselines.vit import Vit
from vidi_tools.bench.data.examples import ClipData, Example
from vidi_tools.bench.runs.folder import Run
from vidi_tools.bench.runs.record import build_record
from vidi_tools.records.taxonomy import Incident

EXAMPLE = Example("id", "key", Path(), "content", ("fog",), group="group", video="video")


def folder_name(baseline, example=EXAMPLE, ordinary=(), device="cpu"):
    classes = {"fog": Incident(description="Cloud on the ground.")}
    corpus = SimpleNamespace(taxonomy=SimpleNamespace(classes=classes, ordinary=list(ordinary)))
    parts = {part: [example] for part in ("train", "val", "test")}
    data = ClipData(parts, {}, classes=["fog", "none"], leak_percent=0, group_of_video={})
    options = api.BenchOptions(baseline.name, frames=4, device=device)
    record = build_record(corpus, baseline, options, data, weights=[])
    return Run.for_inputs(Path(), baseline.name, record).folder.name


def test_the_same_inputs_keep_their_folder():
    """The probe hashes the `repr` of the taxonomy's entries, so their type must not change it."""
    moved = replace(EXAMPLE, path=Path("elsewhere"), text="a title that it does not read")
    assert folder_name(Probe) == folder_name(Probe, moved, device="cuda") == "probe-db0c5d81"


def test_content_language_and_the_texts_of_none_change_the_folder():
    names = {
        folder_name(Probe),
        folder_name(Probe, replace(EXAMPLE, content="other")),
        folder_name(Probe, replace(EXAMPLE, lang="tr")),
        folder_name(Probe, ordinary=["a street"]),
    }
    assert len(names) == 4


@pytest.mark.parametrize(
    "change",
    [{"rate": 0.1}, {"schedule": "steps"}, {"epochs": 3}, {"min_crop_side": 0.5}, {"momentum": 0}],
)
def test_a_changed_recipe_changes_the_folder(monkeypatch, change):
    before = folder_name(Vit)
    monkeypatch.setattr(Vit, "video_recipe", replace(Vit.video_recipe, **change))
    assert folder_name(Vit) != before


@pytest.mark.parametrize(
    ("baseline", "setting"),
    [
        (Vit, "bench.baselines.vit.Vit.version"),
        (Vit, "bench.baselines.vit.Vit.test_crops"),
        (Vit, "bench.data.frame_cache.VERSION"),
        (Probe, "models.head.L2_PENALTY"),
        (Ensemble, "bench.baselines.ensemble.Ensemble.svm_resamples"),
        (Ensemble, "models.features.VERSION"),
    ],
)
def test_a_changed_version_or_setting_changes_the_folder(monkeypatch, baseline, setting):
    before = folder_name(baseline)
    monkeypatch.setattr(f"vidi_tools.{setting}", 99)
    assert folder_name(baseline) != before


def test_each_baseline_declares_its_version():
    assert all("version" in vars(baseline) for baseline in registry.all_baselines().values())
