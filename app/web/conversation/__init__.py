"""A thread as the page draws it: turns, steps, figures, pauses and downloads."""
