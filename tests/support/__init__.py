"""Reference code and harnesses that the tests and the benchmarks share."""
