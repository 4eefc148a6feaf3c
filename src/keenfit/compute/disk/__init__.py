"""Writing so that no failure loses what was saved.

`files` replaces a file whole or not at all, `locks` makes processes take turns, and `cleanup` keeps
what must be tidied even when a command ends at once.
"""
