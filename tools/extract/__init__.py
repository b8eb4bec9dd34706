"""The tool that loads a query's whole result into pandas."""
