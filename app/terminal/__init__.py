"""Turns as a terminal shows them, and the conversation in one."""
