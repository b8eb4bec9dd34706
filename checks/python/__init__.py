"""What the rules know of Python code: where its variables come from."""
