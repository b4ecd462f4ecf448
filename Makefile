# Every target does its own set-up, in .venv.
PYTHON ?= python3
REPO ?= .
BIN := .venv/bin
NO_BUS := 3

.PHONY: run test test-unit lint eval fit bench faults docs constraints

run: .venv/.run  ## Start the stack, index REPO, and show two agents at work
	@$(BIN)/python examples/first_run.py "$(REPO)"; status=$$?; [ $$status = $(NO_BUS) ] || exit $$status; \
	$(call from_debian,nats-server) && $(BIN)/python examples/first_run.py "$(REPO)"

# Three workers keep two cores busy, since tests spend much of their time waiting.
test: .venv/.dev  ## TESTS="tests/broker -k mail" picks some
	$(BIN)/python -m pytest --numprocesses 3 --dist loadgroup --no-loadscope-reorder $(TESTS)

test-unit: .venv/.dev  ## The tests that need no server, in under a minute
	$(BIN)/python -m pytest --numprocesses 2 tests/unit

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

eval: .venv/.dev  ## Search quality, on the data in DATA and the repositories in CLONES: see docs/benchmarks.md
	$(BIN)/python -m tests.benchmarks "$(or $(DATA),$(error Name the data's folder: make eval DATA=FOLDER))" \
		$(if $(CLONES),--clones "$(CLONES)") $(ARGS)

fit: .venv/.dev  ## Fit search's weights again, to the data in DATA and the repositories in CLONES
	$(BIN)/python -m tests.benchmarks.fit "$(DATA)" "$(or $(CLONES),$(error Use make fit DATA=FOLDER CLONES=FOLDER))" $(ARGS)

bench: .venv/.dev  ## Speed and memory: see docs/benchmarks.md
	$(BIN)/python -m tests.benchmarks.speed $(ARGS)

faults: .venv/.dev  ## A long run under faults: see docs/benchmarks.md
	$(BIN)/python -m tests.faults $(ARGS)

docs: .venv/.dev  ## Write docs/reference/ from the code
	$(BIN)/python -m tests.docs.references

constraints: $(BIN)/uv  ## Pin the newest versions that pyproject.toml allows
	echo '# The versions that the tests ran against. Regenerate with `make constraints`.' >constraints.new
	$(BIN)/uv pip compile --quiet --extra dev --no-header --no-annotate pyproject.toml >>constraints.new
	mv constraints.new constraints.txt

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Teamgraph needs Python 3.11 or later: set PYTHON.")'
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || $(call from_debian,python3-venv)
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv

.venv/.run: pyproject.toml constraints.txt | $(BIN)/uv
	$(call install,.)
	@$(BIN)/python -m compileall -q libs services
	@touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/uv
	$(call install,.[dev])
	@$(BIN)/python -m compileall -q libs services
	@touch .venv/.run $@

# uv is much the faster, but only pip reads the mirror and certificates in pip's own configuration.
install = @echo "Installing into .venv"; \
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode --constraint constraints.txt --editable "$(1)" \
	|| $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable "$(1)"

# Only as root, or with a sudo that asks for no password.
from_debian = { as_root=$$([ "$$(id -u)" = 0 ] || echo sudo -n); command -v apt-get >/dev/null \
	&& $$as_root apt-get update -qq && $$as_root apt-get install -qq --no-install-recommends $(1); }
