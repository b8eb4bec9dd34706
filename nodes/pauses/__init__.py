"""Waiting for the user, and reading their decision."""
