# Each target sets up what it needs in .venv, and leaves only files that git ignores.

PYTHON ?= $(firstword $(foreach name,python3 python python3.14 python3.13 python3.12 python3.11,\
	$(shell $(name) -c "import sys; sys.version_info < (3, 11) or print('$(name)')" 2>/dev/null)))
VENV ?= .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
# As `activate` would, so that tests find the programs that are installed beside Python.
ACTIVE := PATH="$$(cd "$(BIN)" && pwd):$$PATH"
RUN := "$(BIN)/python" -m
INSTALL := $(RUN) pip install --quiet --disable-pip-version-check --constraint constraints.txt
EXTRAS := audit,cluster,http,postgres,vector,test,lint

.PHONY: help setup demo test coverage release-check lint fix generate pins vsix clean

help: ## List these targets
	@sed -n 's/^\([a-z]*\):.*## /make \1	/p' Makefile | expand -t 20

setup: $(VENV)/.full ## Install Claimant, its extras and the development tools

demo: $(VENV)/.base ## Run the whole loop on the example application
	@$(ACTIVE) "$(BIN)/python" examples/demo.py

test: $(VENV)/.full ## Run the tests on all cores; ARGS="-k name" goes to pytest, and "-n 0" runs them serially
	$(ACTIVE) $(RUN) pytest -n auto --dist worksteal $(ARGS)

coverage: $(VENV)/.full ## Run the tests, and fail below 90% of lines and branches
	$(RUN) coverage erase
	$(ACTIVE) $(RUN) coverage run -m pytest $(ARGS)
	$(RUN) coverage combine --quiet
	$(RUN) coverage report

release-check: $(VENV)/.created ## Install from a wheel and a git URL, and run the loop; ARGS names Pythons
	$(RUN) scripts.check_release $(ARGS)

lint: $(VENV)/.full ## Check style, types, layers and generated files
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	"$(BIN)/lint-imports"
	$(RUN) scripts.generate --check

fix: $(VENV)/.full ## Apply the formatter and the linter's fixes
	$(RUN) ruff check --fix-only .
	$(RUN) ruff format .

generate: $(VENV)/.full ## Rewrite schemas/, the reference pages and the public surface
	$(RUN) scripts.generate

pins: $(VENV)/.base ## Rewrite constraints.txt; ARGS=--upgrade takes the newest versions
	$(INSTALL) uv
	$(RUN) uv pip compile pyproject.toml --quiet --all-extras --universal --python-version 3.11 \
		--no-annotate --custom-compile-command "make pins" --output-file constraints.txt $(ARGS)

vsix: $(VENV)/.created ## Build the VS Code extension, with the server inside it; needs Node.js 20 or later
	@command -v npm >/dev/null || { echo "make vsix needs Node.js 20 or later, with npm." >&2; exit 1; }
	export CLAIMANT_BUILD_PYTHON="$$(cd "$(BIN)" && pwd)/python" && \
		cd editors/vscode && npm ci --no-audit --no-fund && npm run package

clean: ## Remove the virtual environment and the tools' caches
	rm -rf "$(VENV)" .hypothesis .*_cache .coverage .coverage.* dist editors/vscode/node_modules

$(VENV)/.created:
	@test -n "$(PYTHON)" || { echo "No Python 3.11 or later found. Try: make PYTHON=/its/path" >&2; exit 1; }
	"$(PYTHON)" -m venv "$(VENV)"
	@touch $@

$(VENV)/.base: $(VENV)/.created pyproject.toml constraints.txt
	@echo "Installing Claimant into $(VENV)..."
	@$(INSTALL) --editable . ruff
	@touch $@

$(VENV)/.full: $(VENV)/.created pyproject.toml constraints.txt
	@echo "Installing Claimant, its extras and the development tools into $(VENV)..."
	@$(INSTALL) --editable ".[$(EXTRAS)]"
	@touch $(VENV)/.base $@
