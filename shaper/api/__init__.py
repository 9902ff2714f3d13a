"""A profile with a [request], as a whole tool."""
