# Every target sets up .venv for itself. `make help` lists them.

# The first of these that runs and has a supported version. PYTHON=path chooses another.
SUPPORTED := import sys; assert (3, 11) <= sys.version_info < (3, 14); print(sys.executable)
PYTHON ?= $(or $(shell for python in python3.11 python3.12 python3.13 python3 python; do \
	$$python -c '$(SUPPORTED)' 2>/dev/null && break; done),\
	$(error hatezoo needs Python 3.11 to 3.13. Install one, or name it: make PYTHON=path))
VENV := .venv
BIN := $(VENV)/bin
READY := $(VENV)/.ready
SMALL := .venv-small

export HATEZOO_CACHE ?= $(CURDIR)/datasets/raw

# QUICK=1 for a short trial, VECTORS=name-or-file, OUT=folder, ARGS="any other options".
OPTIONS = $(if $(filter-out 0,$(QUICK)),--quick) $(if $(VECTORS),--vectors "$(VECTORS)") \
	$(if $(OUT),--out "$(OUT)") $(ARGS)

.PHONY: help install install-small reproduce-bicapshate reproduce-bicapshate-compared \
	reproduce-bicapshate-ablations reproduce-bicapshate-sweeps reproduce-bicapshate-variants \
	reproduce-deephate reproduce-kapil \
	leaderboard learning-curves preset audit test lint notebooks install-check install-small-check \
	benchmark benchmark-serving docs

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "%-31s %s\n", $$1, $$2}' Makefile

install: $(READY) ## Build .venv, which holds the hatezoo command

$(READY): requirements.txt setup.cfg
	"$(PYTHON)" -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --requirement requirements.txt
	$(BIN)/python -m pip install --quiet --no-deps --editable .
	touch $@

install-small: ## Build .venv-small, to predict, explain, adapt and serve without TensorFlow
	"$(PYTHON)" -m venv $(SMALL)
	$(SMALL)/bin/python -m pip install --quiet --no-compile --requirement requirements-small.txt
	$(SMALL)/bin/python -m pip install --quiet --no-deps .

reproduce-bicapshate: $(READY) ## Rebuild BiCapsHate's rows of Tables IV to VII
	$(BIN)/hatezoo reproduce bicapshate $(OPTIONS)

reproduce-bicapshate-compared: $(READY) ## Add every compared system: Tables IV to VII in full
	$(BIN)/hatezoo reproduce bicapshate --models compared $(OPTIONS)

reproduce-bicapshate-ablations: $(READY) ## Rebuild Table VIII, with three seeds
	$(BIN)/hatezoo reproduce bicapshate --models ablations $(OPTIONS)

reproduce-bicapshate-sweeps: $(READY) ## Rebuild Figures 3 to 8
	$(BIN)/hatezoo reproduce bicapshate --models sweeps $(OPTIONS)

reproduce-bicapshate-variants: $(READY) ## Set the tuned variant beside the original, with three seeds
	$(BIN)/hatezoo reproduce bicapshate --models variants $(OPTIONS)

reproduce-deephate: $(READY) ## Rebuild DeepHate's Tables 1 to 9 and Figures 2 to 5
	$(BIN)/hatezoo reproduce deephate $(OPTIONS)

reproduce-kapil: $(READY) ## Rebuild Kapil et al.'s Tables 3 to 7
	$(BIN)/hatezoo reproduce kapil $(OPTIONS)

leaderboard: $(READY) ## Train and time the papers' main models on the same splits
	$(BIN)/hatezoo reproduce leaderboard $(OPTIONS)

learning-curves: $(READY) ## Adapt the preset to 100, 400 and 3,000 labels, beside its baselines
	$(BIN)/python -m benchmarks.learning_curves $(if $(OUT),--out "$(OUT)")

preset: $(READY) ## Rebuild the model that ships in the package
	$(BIN)/python -m preset $(ARGS)

audit: $(READY) ## Audit and time the preset, the leaderboard's models and three peers
	$(BIN)/python -m benchmarks.audit $(if $(OUT),--out "$(OUT)") $(ARGS)

test: $(READY) ## Run the tests
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

lint: $(READY) ## Check style, types, import order and the docs' generated tables
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -m scripts.update_docs --check

notebooks: $(READY) ## Run every notebook offline
	$(BIN)/python scripts/run_notebooks.py $(ARGS)

install-check: $(READY) ## Train, save and score with a built wheel, and with an install from git
	PYTHON=$(BIN)/python bash scripts/check_install.sh

install-small-check: ## Measure the small install, and use it for all that it is meant for
	bash scripts/check_small_install.sh

benchmark: $(READY) ## Measure speed and memory against stock Keras; use an idle machine
	$(BIN)/python -m benchmarks $(if $(OUT),--out "$(OUT)") $(ARGS)

benchmark-serving: $(READY) ## Load the HTTP service with 100,000 requests; use an idle machine
	$(BIN)/python -m benchmarks.serving $(if $(OUT),--out "$(OUT)") $(ARGS)

docs: $(READY) ## Regenerate the docs' tables from results/, and their examples' output
	$(BIN)/python -m scripts.update_docs
