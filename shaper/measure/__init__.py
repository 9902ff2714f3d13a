"""Measuring and checking: bench, check, drafts, eval and stats."""
