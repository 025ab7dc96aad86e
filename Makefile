# docs/architecture.md says what each target does.

PYTHON_VERSION ?= $(shell cat .python-version)
# The core must also run on the newest Python, for which some extras have no build yet.
NEWEST_PYTHON := 3.15
BIN := .venv/bin
VENV := $(BIN)/python$(PYTHON_VERSION)
# Every module in benchmarks/ but the helpers. `make bench BENCHMARKS=split` runs only one.
BENCHMARKS ?= $(filter-out _% common edits dedup_peers distractors gpu,$(basename $(notdir $(wildcard benchmarks/*.py))))

.PHONY: install demo test test-wheel test-live lint bench bench-gpu schemas docs ffmpeg

install: .venv/core

# Run the main commands on generated footage, offline, into demo/.
demo: .venv/core ffmpeg
	$(BIN)/python -m tests.demo demo

# Three workers fill two cores, since many tests wait for a server or a browser.
test: .venv/dev .venv/actionlint ffmpeg
	@scripts/install-program chromium
	$(BIN)/pytest -q -n 3 --dist loadgroup

# Run the demo with no extra, outside the checkout: from a wheel, then from git's last commit.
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

# Check each live service once. This needs the internet.
test-live: .venv/dev
	VIDI_LIVE=1 $(BIN)/pytest -m live tests/test_live.py

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy -p vidi_tools -p scripts.reference
	$(BIN)/lint-imports
	$(BIN)/deptry vidi_tools
	$(BIN)/vidi check --strict

bench: .venv/dev ffmpeg
	$(BIN)/pip install -q --no-deps scenedetect platformdirs pdqhash
	for name in $(BENCHMARKS); do $(BIN)/python -m benchmarks.$$name || exit 1; done

# Check training on a GPU and time it, within ten minutes. Without a GPU, it says so and fails.
bench-gpu: .venv/models
	$(BIN)/python -m benchmarks.gpu $(GPU_OPTIONS)

# Regenerate schemas/ from the pydantic models.
schemas: .venv/core
	$(BIN)/python -m vidi_tools.api.schemas schemas

# Regenerate docs/commands.md and docs/api.md from the code.
docs: .venv/core
	$(BIN)/python -m scripts.reference docs

ffmpeg:
	@scripts/install-program ffmpeg

# A test lints the workflow of `vidi init --ci` with actionlint. That test skips on a machine that
# has neither micromamba nor an actionlint on PATH.
.venv/actionlint: | $(VENV)
	@-command -v micromamba >/dev/null && micromamba create -q -y -p $(CURDIR)/$@ -c conda-forge actionlint

# A .venv that another version of Python made is replaced.
$(VENV):
	@python=$$(scripts/find-python $(PYTHON_VERSION)) && "$$python" -m venv --clear .venv

# These three are stamp files, so pip runs again only when pyproject.toml changes.
.venv/core: pyproject.toml $(VENV)
	$(BIN)/pip install -q -e .
	@touch $@

.venv/models: pyproject.toml $(VENV)
	$(BIN)/pip install -q -e '.[models]'
	@touch $@ .venv/core

.venv/dev: pyproject.toml $(VENV)
	$(BIN)/pip install -q -e '.[dev]'
	@touch $@ .venv/core .venv/models
