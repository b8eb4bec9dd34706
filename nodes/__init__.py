"""The typed state, and one file a node: state in, update out."""
