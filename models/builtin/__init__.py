"""The built-in analyst: a question compiler that needs no model. docs/builtin.md is the guide to these files."""

from iquery.models.builtin.analyst import BuiltinAnalyst, example_questions

__all__ = ["BuiltinAnalyst", "example_questions"]
