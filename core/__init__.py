"""iQuery: a data-analysis agent whose answers are checked against the data."""
