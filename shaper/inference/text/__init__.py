"""A result that is text: its blocks, those that match, and what to show first of one that is long."""
