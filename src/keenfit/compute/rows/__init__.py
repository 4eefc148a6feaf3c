"""Rows that can be passed over again, wherever they are.

blocks  consecutive rows, and the summaries that merge
parts   rows that are not in memory
pieces  parts cut smaller
spill   rows kept on disk between passes
mapped  arrays that are mapped from files
"""
