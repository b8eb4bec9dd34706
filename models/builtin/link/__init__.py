"""The first stage: words get their meanings, from the vocabulary and from the catalog."""
