"""The tool calls that a request takes, and the words of the answer."""
