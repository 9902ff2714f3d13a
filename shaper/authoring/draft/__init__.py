"""`shaper init`: a first profile, from samples."""
