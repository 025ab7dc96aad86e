"""A program that uses the API as if only the core were installed, and prints what happened as JSON.

It runs in a process of its own, since the tests' process has already imported the extras.
"""

import json
import re
import sys
import tomllib
from collections.abc import Callable
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from vidi_tools import api, extras
from vidi_tools.errors import VidiError

# These are listed under an extra, but yt-dlp brings them to a core install too.
CORE_DISTRIBUTIONS = {"requests", "urllib3"}


class Call(NamedTuple):
    extra: str
    run: Callable  # takes the corpus


def enter_ray_engine(corpus):
    with api.engine("ray"):
        pass


def satellite_options():
    return api.SatelliteOptions(catalogue="unused")


CALLS = {
    "ClipDataset": Call("models", lambda corpus: api.ClipDataset(corpus, "train")),
    "SequenceDataset": Call("models", lambda corpus: api.SequenceDataset(corpus, "train")),
    "bench": Call("models", lambda corpus: api.bench(corpus, api.BenchOptions("probe"))),
    "bench_floods": Call("satellite", lambda corpus: api.bench_floods(corpus, "flood-index")),
    "predict": Call("models", lambda corpus: api.predict(corpus, "run", [Path("a.mp4")])),
    "detect": Call("models", lambda corpus: api.detect(corpus, "run", Path("a.mp4"))),
    "explain": Call("models", lambda corpus: api.explain(corpus, "run", "a.mp4")),
    "evaluate_run": Call("models", lambda corpus: api.evaluate_run(corpus, "run")),
    "suggest": Call("models", lambda corpus: api.suggest(corpus)),
    "find": Call("models", lambda corpus: api.find(corpus, "a bus")),
    "propose": Call("models", lambda corpus: api.propose(corpus, "dQw4w9WgXcQ")),
    "review": Call("review", lambda corpus: api.review(corpus)),
    "dataframe": Call("pandas", lambda corpus: api.dataframe(corpus)),
    "plan_sequences": Call(
        "satellite", lambda corpus: api.plan_sequences(corpus, satellite_options())
    ),
    "fetch_sequences": Call(
        "satellite", lambda corpus: api.fetch_sequences(corpus, satellite_options())
    ),
    "show_sequence": Call("satellite", lambda corpus: api.show_sequence(corpus, "patch")),
    "engine": Call("ray", enter_ray_engine),
}


def block_the_extras_libraries():
    """Make every library that pyproject.toml lists under a user's extra fail to import."""
    pyproject = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())
    requirements_of_extra = pyproject["project"]["optional-dependencies"]
    del requirements_of_extra["dev"]
    blocked = {
        re.match(r"[\w-]+", requirement)[0]
        for requirements in requirements_of_extra.values()
        for requirement in requirements
    }
    blocked -= CORE_DISTRIBUTIONS
    for module, distributions in metadata.packages_distributions().items():
        if any(name.lower().replace("_", "-") in blocked for name in distributions):
            sys.modules[module] = None  # `import` now fails, and `find_spec` finds nothing.


def outcome_of(action):
    try:
        action()
    except VidiError as error:
        return f"VidiError: {error}"
    except Exception as error:
        return repr(error)
    return "no error"


def main(folder):
    block_the_extras_libraries()
    assert not any(map(extras.is_installed, extras.EXTRAS))
    lookups = {name: outcome_of(partial(getattr, api, name)) for name in api.__all__}
    corpus = api.Corpus.open(folder)
    calls = {name: outcome_of(partial(call.run, corpus)) for name, call in CALLS.items()}
    print(json.dumps({"lookups": lookups, "calls": calls}))


if __name__ == "__main__":
    main(sys.argv[1])
