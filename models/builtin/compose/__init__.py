"""The second stage: words combine into meanings by the language's grammar, and the whole becomes a typed query.

parser, grammar, context          run the rules of languages/*.grammar.toml
amounts, conditions, relations    what the rules mean, from "above 5" ...
columns, things, rankings
figures, shares, thresholds
asks, tails, followups, topics    ... up to a whole question
assembly, grouped, joins          make the typed query of it

A rule's function takes the meanings of its parts, and raises `Unreadable` where they do not fit together.
"""
