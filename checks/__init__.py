"""Rules about a result or an answer. None of them calls a model."""
