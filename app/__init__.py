"""The front ends: `IQueryAgent`, the command line, the page, reports and eval."""
