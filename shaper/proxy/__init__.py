"""`shaper proxy`: a relay in front of a stdio MCP server."""
