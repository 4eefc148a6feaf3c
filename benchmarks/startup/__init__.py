"""Whole commands, imports and compiling included."""
