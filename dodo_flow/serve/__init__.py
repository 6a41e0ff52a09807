"""What programs call: the owner's HTTP API, and the MCP server."""
