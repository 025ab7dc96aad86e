"""The same options and clips keep their run's folder from one version of vidi to the next."""

from pathlib import Path
from types import SimpleNamespace

from vidi_tools import api
from vidi_tools.bench.baselines.probe import Probe
from vidi_tools.bench.data.examples import ClipData, Example
from vidi_tools.bench.runs.folder import Run
from vidi_tools.bench.runs.record import build_record
from vidi_tools.records.taxonomy import Incident


def test_a_folder_has_the_name_that_the_first_release_gave_it():
    """The probe hashes the `repr` of the taxonomy's entries, so their type must not change it."""
    taxonomy = SimpleNamespace(classes={"fog": Incident(description="Cloud on the ground.")})
    parts = {
        part: [Example(part, "key", Path(), ("fog",), group="group", video="video", text="title")]
        for part in ("train", "val", "test")
    }
    data = ClipData(parts, {}, classes=["fog", "none"], leak_percent=0, group_of_video={})
    options = api.BenchOptions("probe", frames=4, device="cpu")
    record = build_record(SimpleNamespace(taxonomy=taxonomy), Probe, options, data, weights=[])
    assert Run.for_inputs(Path(), "probe", record).folder.name == "probe-25bfcec2"
