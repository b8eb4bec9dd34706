"""The endpoint client, the token budget and the built-in analyst."""
