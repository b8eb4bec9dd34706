"""Every prompt and example as a text file, and the code that fills them in."""
