"""Writing profiles: init, check and the library."""
