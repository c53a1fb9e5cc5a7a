PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
NODE_TOOLS := node_modules/.package-lock.json

.PHONY: serve test test-releases test-papers lint bench lock

serve: .venv/.run  ## Start the server. Pass options as ARGS="--port 8001".
	$(BIN)/gridlab serve $(ARGS)

test: .venv/.dev $(if $(shell command -v npm),$(NODE_TOOLS))
	$(BIN)/python -m compileall -q app gridlab migrations rlcore
	$(BIN)/python -m app.compute.warm
	$(BIN)/pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder $(ARGS)

test-releases: .venv/.dev  ## Run the released manuals, lessons and clients. Needs the git history.
	$(BIN)/pytest --numprocesses 2 tests/app/releases/old_programs.py $(ARGS)

test-papers: .venv/.dev  ## Run examples/papers, in a folder of their own.
	cd "$$(mktemp -d)" && for file in "$(CURDIR)"/examples/papers/*.py; do \
		"$(CURDIR)/$(BIN)/python" "$$file" || exit 1; done

lint: .venv/.dev $(NODE_TOOLS)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	npm run --silent lint

bench: .venv/.dev .venv-peers/.installed  ## ARGS names the parts to run.
	$(BIN)/python -m app.compute.warm
	$(BIN)/python -m benchmarks $(ARGS)

lock:  ## Pin every dependency for every platform. Needs uv.
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file constraints.txt $(ARGS)

$(BIN)/python:
	$(PYTHON) -c 'import sys; sys.exit("gridlab needs Python 3.11 or later" * (sys.version_info < (3, 11)) or 0)'
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable '.[gym]'
	touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable '.[dev]'
	touch $@ .venv/.run

$(NODE_TOOLS): package-lock.json
	npm ci --silent --ignore-scripts --no-audit --no-fund

.venv-peers/.installed: benchmarks/peers/requirements.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/python -m pip install --quiet --disable-pip-version-check --requirement $<
	touch $@
