"""Holds each number in an answer against what the turn's steps returned."""
