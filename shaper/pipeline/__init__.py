"""The stages, and `shape()`, which runs them in order."""
