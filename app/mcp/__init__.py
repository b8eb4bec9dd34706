"""`iquery mcp`: the catalog, the guard and the checks as tools for the model of an MCP host."""
