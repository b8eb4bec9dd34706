"""The wiring of the nodes, and the store that keeps threads."""
