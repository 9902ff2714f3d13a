"""JSON, XML, YAML, CSV, tables in text and Python objects, to data."""
