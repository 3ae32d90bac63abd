"""Rollouts in DuckDB files. A file is written once, under another name, then renamed."""
