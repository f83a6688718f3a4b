PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check
TORCH := $(shell grep '^torch==' constraints.txt)

.PHONY: install run test bench ui

install: .venv/installed

run: install
	$(BIN)/railfuse train method=pjr_gafn $(ARGS)

test: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -q -n 2

bench: install
	$(PIP) -c constraints.txt -e '.[bench]'
	$(BIN)/python -m scripts.bench $(CASES)

ui: install
	$(BIN)/railfuse ui

# On Linux, pip's usual torch brings gigabytes of CUDA. With no GPU, take the CPU build: from wherever pip
# already looks, else from PyTorch's own index.
.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	@if [ "$$(uname)" = Linux ] && ! nvidia-smi -L >/dev/null 2>&1; then \
		echo "No GPU: installing the CPU build of torch"; \
		$(PIP) --no-deps '$(TORCH)+cpu' 2>/dev/null || \
		$(PIP) --no-deps '$(TORCH)+cpu' --index-url https://download.pytorch.org/whl/cpu; \
	fi
	$(PIP) -c constraints.txt -e '.[dev]'
	touch $@
