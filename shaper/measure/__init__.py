"""Measuring: bench, stats and eval."""
