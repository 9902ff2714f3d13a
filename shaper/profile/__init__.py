"""Profiles: the model, its files, and the compiled plan."""
