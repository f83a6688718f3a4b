PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check
TORCH := $(shell grep '^torch==' constraints.txt)
SUPPORTED := 'import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 13))'

.PHONY: install run test lint pytest bench ui

install: .venv/installed

run: install
	$(BIN)/railfuse train method=pjr_gafn $(ARGS)

# Many tests start the command anew, so it is compiled once beforehand.
test: install
	$(BIN)/python -m compileall -q railfuse
	$(MAKE) --no-print-directory -j2 lint pytest

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

pytest: install
	$(BIN)/pytest -q -n 2 --dist worksteal

bench: install
	$(PIP) -c constraints.txt -e '.[bench]'
	$(BIN)/python -m scripts.bench $(CASES)

ui: install
	$(BIN)/railfuse ui

# A .venv that works is kept. One that a failed install left behind, as with a wrong Python, is made afresh.
# On Linux, pip's usual torch brings gigabytes of CUDA. With no GPU, take the CPU build: from wherever pip
# already looks, else from PyTorch's own index.
.venv/installed: pyproject.toml constraints.txt
	@if ! { [ -e $@ ] && $(BIN)/python -m pip --version; } >/dev/null 2>&1; then \
		$(PYTHON) -c $(SUPPORTED) || \
			{ echo "railfuse needs Python 3.11 to 3.13; name one, as in: make install PYTHON=python3.12" >&2; exit 1; }; \
		$(PYTHON) -m venv --clear .venv; \
	fi
	@if [ "$$(uname)" = Linux ] && ! nvidia-smi -L >/dev/null 2>&1; then \
		echo "No GPU: installing the CPU build of torch"; \
		$(PIP) --no-deps '$(TORCH)+cpu' 2>/dev/null || \
		$(PIP) --no-deps '$(TORCH)+cpu' --index-url https://download.pytorch.org/whl/cpu; \
	fi
	$(PIP) -c constraints.txt -e '.[dev]'
	touch $@
