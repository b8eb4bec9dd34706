"""Reaching a database: its address, its engine, and the guard that every query passes."""
