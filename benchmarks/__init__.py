"""Benchmarks. Each module prints Markdown tables; `python -m benchmarks` runs them all."""
