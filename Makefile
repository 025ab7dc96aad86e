PYTHON_VERSION ?= $(shell cat .python-version)
# The core must also run on the newest Python, for which some extras have no build yet.
NEWEST_PYTHON := 3.15
BIN := .venv/bin
VENV := $(BIN)/python$(PYTHON_VERSION)
BENCHMARKS ?= $(filter-out _% common edits,$(basename $(notdir $(wildcard benchmarks/*.py))))

.PHONY: install demo test test-wheel test-live lint bench schemas ffmpeg

install: .venv/core

demo: .venv/core ffmpeg
	$(BIN)/python -m tests.demo demo

# Three workers fill two cores, since many tests wait for a server or a browser.
test: .venv/dev .venv/actionlint ffmpeg
	@scripts/install-program chromium
	$(BIN)/pytest -q -n 3 --dist loadgroup

# The main job with no extra, outside the checkout: from a wheel, then from git's last commit.
test-wheel: ffmpeg
	@set -e; python=$$(scripts/find-python $(NEWEST_PYTHON)); \
	scratch=$$(mktemp -d); trap 'rm -rf "$$scratch"' EXIT; \
	"$$python" -m venv "$$scratch/venv"; bin="$$scratch/venv/bin"; \
	"$$bin/pip" wheel -q --no-deps -w "$$scratch" .; \
	"$$bin/pip" install -q "$$scratch"/*.whl; \
	"$$bin/python" -m tests.demo "$$scratch/from-wheel"; \
	"$$bin/pip" uninstall -q -y vidi-tools; \
	"$$bin/pip" install -q "git+file://$(CURDIR)"; \
	"$$bin/python" -m tests.demo "$$scratch/from-git"; \
	"$$bin/vidi" doctor

test-live: .venv/dev
	VIDI_LIVE=1 $(BIN)/pytest -m live tests/test_live.py

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/deptry vidi_tools
	$(BIN)/vidi check --strict

bench: .venv/dev ffmpeg
	$(BIN)/pip install -q --no-deps scenedetect platformdirs pdqhash
	for name in $(BENCHMARKS); do $(BIN)/python -m benchmarks.$$name || exit 1; done

schemas: .venv/core
	$(BIN)/python -m vidi_tools.api.schemas schemas

ffmpeg:
	@scripts/install-program ffmpeg

# Its test skips where there is neither micromamba nor an actionlint on PATH.
.venv/actionlint: | $(VENV)
	@-command -v micromamba >/dev/null && micromamba create -q -y -p $(CURDIR)/$@ -c conda-forge actionlint

# A .venv that another version of Python made is replaced.
$(VENV):
	@python=$$(scripts/find-python $(PYTHON_VERSION)) && "$$python" -m venv --clear .venv

.venv/core: pyproject.toml $(VENV)
	$(BIN)/pip install -q -e .
	@touch $@

.venv/dev: pyproject.toml $(VENV)
	$(BIN)/pip install -q -e '.[dev]'
	@touch $@ .venv/core
