"""Speed and memory, each beside its alternative. Run one with `python -m benchmarks.NAME`."""
