PYTHON ?= python3

# The project's own conda environment is used if it is active. No other is ever touched: we build
# .venv instead, at the pinned versions.
ifeq ($(notdir $(CONDA_PREFIX)),prognosig)
ENV := $(CONDA_PREFIX)
else
ENV := .venv
PINS := --constraint constraints.txt
endif
BIN := $(ENV)/bin
INSTALLED := $(ENV)/.prognosig-$(firstword $(shell pwd | cksum))

ifneq ($(wildcard ../shared/data),)
export PROGNOSIG_MIRROR ?= $(abspath ../shared/data)
endif

.PHONY: help setup reproduce test lint lab bench clean

help: ## list these targets
	@sed -n 's/^\([a-z]*\):.*## /\1\t/p' Makefile | expand -t 12

setup: $(INSTALLED) ## install the project and what it needs

$(INSTALLED): pyproject.toml constraints.txt
	test -x "$(BIN)/python" || $(PYTHON) -m venv "$(ENV)"
	"$(BIN)/python" -m pip install --quiet $(PINS) --editable ".[dev]"
	touch "$@"

reproduce: setup ## run every notebook; options: DATA=compact|original|simulated, QUICK=1, COHORTS=file.yml
	@"$(BIN)/prognosig" reproduce $(if $(DATA),--data "$(DATA)") $(if $(filter-out 0,$(QUICK)),--quick) \
		$(if $(COHORTS),--cohorts "$(COHORTS)")

test: lint ## lint, check types and run the tests, every notebook included
	OMP_NUM_THREADS=1 "$(BIN)/python" -m pytest --numprocesses 2 --dist loadfile

lint: setup ## ruff on all code and notebooks, mypy on the package
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"

lab: setup ## open the notebooks in JupyterLab
	"$(BIN)/jupyter" lab --notebook-dir . notebooks/00_start_here.ipynb

bench: setup ## time the heavy steps beside their peers, and everything at two sizes
	"$(BIN)/python" -m pip install --quiet $(PINS) --editable ".[bench]"
	"$(BIN)/python" benchmarks/run.py
	"$(BIN)/python" benchmarks/scaling.py

clean: ## delete runs and cached steps; keep the downloads
	rm -rf runs data/cache/steps
