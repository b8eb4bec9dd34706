"""Accuracy on a set of questions with gold queries."""
