"""Finds the source of each figure: a cell, a working, the structure of its sentence, or what the writer was told."""
