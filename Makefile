VERSION := $(shell cat .python-version)
PYTHON ?= python$(VERSION)
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check
TORCH := $(shell grep '^torch==' constraints.txt)
SUPPORTED := 'import sys; sys.exit(sys.version_info < tuple(map(int, "$(VERSION)".split("."))))'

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

# A .venv that works is kept. One of an older Python, or one that a failed install left behind, is made afresh.
# On Linux, pip's usual torch brings gigabytes of CUDA. With no GPU, take the CPU build if it is to be had: from
# wherever pip already looks, else from PyTorch's own index.
.venv/installed: pyproject.toml constraints.txt .python-version
	@if ! { [ -e $@ ] && $(BIN)/python -c $(SUPPORTED) && $(BIN)/python -m pip --version; } >/dev/null 2>&1; then \
		$(PYTHON) -c $(SUPPORTED) || \
			{ echo "railfuse needs Python $(VERSION); install it, or name it with: make install PYTHON=PATH" >&2; exit 1; }; \
		$(PYTHON) -m venv --clear .venv; \
	fi
	@if [ "$$(uname)" = Linux ] && ! nvidia-smi -L >/dev/null 2>&1; then \
		echo "No GPU: installing the CPU build of torch"; \
		$(PIP) --no-deps '$(TORCH)+cpu' 2>/dev/null || \
		$(PIP) --no-deps '$(TORCH)+cpu' --retries 1 --index-url https://download.pytorch.org/whl/cpu 2>/dev/null || \
		echo "It is out of reach: installing the usual build, which is larger and also runs on a CPU"; \
	fi
	$(PIP) -c constraints.txt -e '.[dev]'
	touch $@
