"""Shaping as part of a tool: the decorator, the runner, tools by name, and the call log."""
