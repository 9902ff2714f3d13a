"""JSON, XML, CSV, text and Python objects, to data."""
