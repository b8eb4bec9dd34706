"""For the second opinion: whether two queries give the same result, and how to tell a person where they part."""
