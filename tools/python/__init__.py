"""The tools that run Python, and the worker that runs it."""
