# Needs git, make and Python 3.11 or later. uv is installed into .tools/ where the machine has none.
PYTHON ?= python3
MYSQL ?= 8.4
UV := $(shell command -v uv || echo .tools/bin/uv)
RUN := $(UV) run --frozen --all-extras

.PHONY: demo test lint bench studio test-mysql test-trino test-model

demo: | $(UV)
	$(UV) run --frozen --no-dev iquery ask "Chart the churn rate by contract" --model builtin

test: | $(UV)
	$(RUN) pytest -n auto --maxprocesses 4 --dist worksteal

lint: | $(UV)
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	$(RUN) lint-imports

bench: | $(UV)
	$(RUN) python -m benchmarks.peers

studio: | $(UV)
	$(RUN) langgraph dev

test-mysql: | $(UV)
	$(RUN) python tests/mysql_suite.py $(MYSQL)

test-trino: | $(UV)
	$(RUN) python tests/trino_suite.py

test-model: | $(UV)
	$(RUN) pytest -s -m external tests/test_real_model.py

# Some systems ship Python without venv's pip, and others without pip outside a venv.
.tools/bin/uv:
	($(PYTHON) -m venv .tools && .tools/bin/python -m pip install --quiet uv) \
		|| $(PYTHON) -m pip install --quiet --upgrade --target .tools uv
