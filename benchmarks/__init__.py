"""Measurements behind docs/performance.md and docs/findings.md. Run `python -m benchmarks --help`."""
