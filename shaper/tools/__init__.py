"""Shaping as part of a tool: the decorator, API tools, held results and the call log."""
