"""Spark as the runner. It is given the same SQL as DuckDB, translated."""
