"""`shaper check`: what can be wrong with a profile that loads."""
