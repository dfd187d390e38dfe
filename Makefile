PYTHON ?= python3
BIN := .venv/bin

.PHONY: lab demo test lint figures api models

lab: .venv/installed
	$(BIN)/ragcn lab $(FLAGS)

demo: .venv/installed
	$(BIN)/ragcn explain demo --clip throw -m demo-1s -m demo-2s -m demo-3s -o out/fig6.pdf -o out/fig6.png
	$(BIN)/ragcn explain demo --clip throw -m demo-3s -o out/throw.gif -o out/throw.html

test: lint
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

figures: .venv/installed
	$(BIN)/ragcn figures

api: .venv/installed-dev
	$(BIN)/python -m docs.build_api

# The shipped models. Each data set's four-stream model holds the other three. Finished runs are skipped.
settings.utd-mhad := --width 24 --epochs 200
# Trained on degraded clips, the first stream takes every simulated cue and leaves the others nothing to find.
settings.demo := --width 12 --epochs 30 --no-train-degraded --masked-share 0.7
models: models-demo models-utd-mhad
models-%: .venv/installed
	$(BIN)/ragcn train $* $(settings.$*) --streams 4 -o runs/$*
	cp runs/$*/model.safetensors ragcn/models/weights/$*.safetensors

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -c 'import sys; sys.exit("ragcn needs Python 3.14 or later: make PYTHON=python3.14 ..." if sys.version_info < (3, 14) else 0)'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --constraint constraints.txt --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --constraint constraints.txt --editable '.[dev]'
	touch $@
