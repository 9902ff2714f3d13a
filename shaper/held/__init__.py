"""Held results: the stores, and the answers that read_result gives."""
