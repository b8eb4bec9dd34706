"""What the rules know of a query: its scopes, and probes of its data."""
