"""Profiles: the model, its files, its wording, and its compiled form."""
