"""Failures in a body, in HTTP and in an exception; the outcome of a write; advice; rules."""
