"""Measurements that are slow or need data. Run one with `python -m benchmarks.NAME --help`."""
