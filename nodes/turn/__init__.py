"""What the nodes of a turn share: its transcript, steps and record."""
