PYTHON ?= python3
TORCH ?= torch==2.13.0
BIN := .venv/bin
BENCHMARKS ?= $(filter-out _% common edits,$(basename $(notdir $(wildcard benchmarks/*.py))))

.PHONY: install demo test test-wheel test-live lint bench schemas ffmpeg

install: .venv/core

demo: .venv/core ffmpeg
	$(BIN)/python -m tests.demo demo

test: .venv/dev .venv/actionlint ffmpeg
	@scripts/install-program chromium
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadgroup

# The main job from a wheel with no extra, in a folder outside the checkout.
PACKAGE ?= dist/*.whl
test-wheel: ffmpeg | $(BIN)/python
	rm -rf dist && $(BIN)/pip wheel -q --no-deps -w dist .
	scratch=$$(mktemp -d) && trap 'rm -rf $$scratch' EXIT && $(PYTHON) -m venv $$scratch/venv \
	&& $$scratch/venv/bin/pip install -q $(PACKAGE) \
	&& $$scratch/venv/bin/python -m tests.demo $$scratch/corpus

test-live: .venv/dev
	VIDI_LIVE=1 $(BIN)/pytest -m live tests/test_live.py

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/vidi check --strict

bench: .venv/dev ffmpeg
	$(BIN)/pip install -q --no-deps scenedetect platformdirs pdqhash
	for name in $(BENCHMARKS); do $(BIN)/python -m benchmarks.$$name || exit 1; done

schemas: .venv/core
	$(BIN)/python -m vidi_tools.api.schemas schemas

ffmpeg:
	@scripts/install-program ffmpeg

# Its test skips where there is neither micromamba nor an actionlint on PATH.
.venv/actionlint: | $(BIN)/python
	@-command -v micromamba >/dev/null && micromamba create -q -y -p $(CURDIR)/$@ -c conda-forge actionlint

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/core: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e .
	@touch $@

.venv/dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q $(TORCH) -e '.[dev]'
	@touch $@ .venv/core
