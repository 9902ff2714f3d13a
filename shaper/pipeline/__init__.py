"""From a response to text. Nothing here does I/O, but for a store that the caller hands in."""
