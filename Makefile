# Each target makes the virtual environment that it needs. Choose the interpreter with PYTHON=python3.13.
PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: demo test lint bench soak

demo: $(VENV)/has-viewer
	$(BIN)/voxelcollide demo

test: $(VENV)/has-test $(VENV)/has-viewer
	$(BIN)/python -m pytest -n auto

# mypy reads a tree of links that has the shape of the installed package.
lint: $(VENV)/has-lint $(VENV)/has-viewer
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/typed && mkdir -p build/typed/voxelcollide
	ln -s "$(CURDIR)"/voxelcollide/* "$(CURDIR)"/world "$(CURDIR)"/viewer build/typed/voxelcollide/
	cd build/typed && "$(abspath $(BIN))"/mypy --strict --config-file ../../pyproject.toml --cache-dir ../mypy voxelcollide

bench: $(VENV)/has-bench $(VENV)/has-viewer
	$(BIN)/python -m benchmarks --write

soak: $(VENV)/has-test
	$(BIN)/python -m tests.support.soak

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
