"""The tool that runs a query."""
