PYTHON ?= python3
BIN := .venv/bin

.PHONY: lab demo test lint figures models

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

# The shipped models. Each data set's 1s model is the baseline of the other three. Finished runs are skipped.
settings.utd-mhad := --width 24 --epochs 200 --finetune-share 0.1
# Trained on degraded clips, the first stream takes every simulated cue and leaves the others nothing to find.
settings.demo := --width 12 --epochs 20 --finetune-share 0.2 --no-train-degraded
models: models-demo models-utd-mhad
models-%: .venv/installed
	$(BIN)/ragcn train $* $(settings.$*) --streams 1 -o runs/$*-1s
	for s in 2 3 4; do $(BIN)/ragcn train $* $(settings.$*) --streams $$s --baseline runs/$*-1s -o runs/$*-$${s}s || exit; done
	for s in 1 2 3 4; do cp runs/$*-$${s}s/model.safetensors ragcn/models/weights/$*-$${s}s.safetensors; done

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -c 'import sys; sys.exit("ragcn needs Python 3.11 or later: make PYTHON=python3.12 ..." if sys.version_info < (3, 11) else 0)'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --constraint constraints.txt --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --constraint constraints.txt --editable '.[dev]'
	touch $@
