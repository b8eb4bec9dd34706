"""The front doors: `IQueryAgent`, the command line, the page, reports and eval."""
