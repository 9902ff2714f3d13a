"""Compiling and evaluating JMESPath."""
