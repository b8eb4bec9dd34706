"""One model call: its request, the memory in it, and what its reply asks for."""
