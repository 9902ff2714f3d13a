"""A model's SELECT over held rows: reading it, typing the columns that it names, and running it on DuckDB."""
