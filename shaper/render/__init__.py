"""Cells, tables and notices, fitted to the budget."""
