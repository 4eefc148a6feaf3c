"""Baskets from a file: one on each line, a long table, or a one-hot table.

`layout` finds which it is, with what the names of the `columns` say, and `reading` reads it.
"""
