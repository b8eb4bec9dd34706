"""Reads an answer: its sentences, and the numbers, dates and words in them."""
