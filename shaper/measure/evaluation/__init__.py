"""Asking a model the same questions over a raw and a shaped response."""
