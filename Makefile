# Each target sets up its own environment from environment.yml.
CONDA := $(firstword $(foreach tool,micromamba mamba conda,$(shell command -v $(tool) 2>/dev/null)))
# Quarto searches every directory of a project twice a render, so the environment is outside and .conda links to it.
ENV := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/matchups/env-$(firstword $(shell pwd -P | cksum))
# Named for the path, so that a link to any other environment does not count.
READY := .conda/.ready-$(firstword $(shell echo "$(ENV)" | cksum))
# Only conda holds back a program's output unless told not to.
RUN = "$(CONDA)" run $(if $(filter conda,$(notdir $(CONDA))),--no-capture-output) --prefix "$(ENV)"
# The workers already occupy the cores, on which BLAS threads would only contend.
PYTEST = OMP_NUM_THREADS=1 $(RUN) python -m pytest --numprocesses auto --dist loadfile --no-loadscope-reorder
LOCK = $(RUN) uv pip compile --quiet --upgrade --universal --no-annotate --custom-compile-command "make lock"

ifneq ($(wildcard ../shared/mirror),)
export MATCHUPS_MIRROR ?= $(abspath ../shared/mirror)
endif

.PHONY: report fresh fetch demo test test-slow test-site lint lock reference bench env

report: env
	$(RUN) matchups render

fresh: env
	$(RUN) matchups render --fresh

fetch: env
	$(RUN) matchups fetch

# An existing demo is rendered as it stands, edits and all.
demo: env
	test -e _demo/_quarto.yml || $(RUN) matchups init _demo --demo
	$(RUN) matchups render --project _demo

test: env
	$(PYTEST)

test-slow: env
	$(PYTEST) -m "slow and not site"

# Checks the site and the PDF that `make report` built. Needs Chromium.
test-site: .conda/.tools
	$(RUN) npm install --silent --no-save --no-package-lock --prefix .tools axe-core@4.14
	$(PYTEST) -m site

lint: .conda/.tools
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	$(RUN) lint-imports
	$(RUN) actionlint .github/workflows/ci.yml analysis/project/templates/publish.yml

# Pins the latest release of each library that pyproject.toml lists.
lock: env
	$(LOCK) pyproject.toml --output-file requirements.txt
	$(LOCK) --group dev --constraint requirements.txt --output-file requirements-dev.txt

reference: env
	$(RUN) python docs/generate_reference.py > docs/reference.md

bench: env
	$(RUN) python -m benchmarks $(ONLY)

env: $(READY)

$(READY): environment.yml requirements.txt requirements-dev.txt
ifeq ($(CONDA),)
	@echo "This needs micromamba, mamba or conda, and none is on the PATH."
	@echo "Install one: https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"
	@exit 1
endif
	rm -rf "$(ENV).old" && if [ -d "$(ENV)" ]; then mv "$(ENV)" "$(ENV).old"; fi
	"$(CONDA)" env create --yes --quiet --prefix "$(ENV)" --file environment.yml || \
	  { rm -rf "$(ENV)"; [ ! -d "$(ENV).old" ] || mv "$(ENV).old" "$(ENV)"; exit 1; }
	rm -rf "$(ENV).old"
	rm -f .conda
	ln -s "$(ENV)" .conda
	touch $@

.conda/.tools: $(READY)
	"$(CONDA)" install --yes --quiet --prefix "$(ENV)" --channel conda-forge --override-channels actionlint=1.7.12 nodejs=26
	touch $@
