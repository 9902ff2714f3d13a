"""Failures: recognising them in responses and exceptions, and wording them as advice."""
