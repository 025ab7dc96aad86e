"""Find the baselines, by importing every module of `bench.baselines`."""

import importlib
import inspect
import pkgutil
from collections.abc import Iterator, Mapping
from functools import cache
from types import ModuleType
from typing import Any

from vidi_tools.bench.interface import Baseline, ClipBaseline, SequenceBaseline
from vidi_tools.errors import VidiError

_PACKAGE = "vidi_tools.bench.baselines"


@cache
def all_baselines() -> Mapping[str, type[Baseline[Any]]]:
    """Return every baseline by its name, in the order of their modules' names."""
    package = importlib.import_module(_PACKAGE)
    baselines: dict[str, type[Baseline[Any]]] = {}
    for entry in pkgutil.iter_modules(package.__path__, prefix=f"{_PACKAGE}."):
        for baseline in _baselines_defined_in(importlib.import_module(entry.name)):
            if baseline.name in baselines:
                raise VidiError(f"{entry.name}: the baseline name {baseline.name!r} is taken.")
            baselines[baseline.name] = baseline
    return baselines


def clip_baselines() -> dict[str, type[ClipBaseline]]:
    """Return the baselines that score clips by name, with those that are made of other runs."""
    return {name: cls for name, cls in all_baselines().items() if issubclass(cls, ClipBaseline)}


def sequence_baselines() -> dict[str, type[SequenceBaseline]]:
    """Return the baselines that score satellite sequences, by name."""
    return {name: cls for name, cls in all_baselines().items() if issubclass(cls, SequenceBaseline)}


def quick_baseline_name() -> str:
    """Return the name of the baseline to recommend where another would be too slow."""
    return next(name for name, baseline in clip_baselines().items() if baseline.is_quick)


def join_names(names: list[str]) -> str:
    """Return one or more names as a phrase for a message, such as `a, b or c`."""
    *others, last = names
    return f"{', '.join(others)} or {last}" if others else last


def _baselines_defined_in(module: ModuleType) -> Iterator[type[Baseline[Any]]]:
    """Yield the module's own subclasses of `Baseline` that set a name."""
    for _, cls in inspect.getmembers(module, inspect.isclass):
        if cls.__module__ == module.__name__ and issubclass(cls, Baseline) and "name" in vars(cls):
            yield cls
