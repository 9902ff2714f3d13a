"""Finding the rows of a response and choosing its fields, from general evidence and with no model."""
