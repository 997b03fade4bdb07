# Each target makes the virtual environment that it needs. Choose the interpreter with PYTHON=python3.13.
PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
# One install serves every target but demo and bench. The name of a stamp lists its extras.
TOOLS = $(VENV)/has-viewer+test+lint
PLATFORMS = linux-x86_64 linux-arm64 macos-x86_64 macos-arm64 windows-x86_64
comma = ,

.PHONY: demo test lint reference bench soak wheels platforms

demo: $(VENV)/has-viewer
	$(BIN)/voxelcollide demo

test: $(TOOLS)
	$(BIN)/python -m pytest -n auto

# import-linter and mypy read a tree of links that has the shape of the installed package.
lint: $(TOOLS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/typed && mkdir -p build/typed/voxelcollide
	ln -s "$(CURDIR)"/voxelcollide/* "$(CURDIR)"/world "$(CURDIR)"/viewer build/typed/voxelcollide/
	ln -s "$(CURDIR)"/translator "$(CURDIR)"/tests build/typed/
	cd build/typed && "$(abspath $(BIN))"/lint-imports ../../.importlinter --no-cache
	cd build/typed && "$(abspath $(BIN))"/mypy --strict --config-file ../../pyproject.toml --cache-dir ../mypy \
		voxelcollide translator

reference: $(TOOLS)
	$(BIN)/python -m scripts.make_reference
	$(BIN)/python -m scripts.make_tables

bench: $(VENV)/has-viewer+bench
	$(BIN)/python -m benchmarks --write

soak: $(TOOLS)
	$(BIN)/python -m scripts.soak
	$(BIN)/python -m scripts.soak.cargo
	$(BIN)/python -m scripts.soak.streaming
	$(BIN)/python -m scripts.soak.navigation

wheels: $(TOOLS)
	rm -f dist/*.whl
	for name in $(PLATFORMS); do VOXELCOLLIDE_PLATFORM=$$name $(BIN)/python -m hatchling build -t wheel || exit; done

platforms: wheels
	$(BIN)/python scripts/try_platforms.py

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$(subst +,$(comma),$*)]"
	touch $@ $(addprefix $(VENV)/has-,$(subst +, ,$*))
