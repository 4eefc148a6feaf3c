"""`fit` and `cluster` on rows that do not fit in memory.

`opening` decides whether to stream, and where rows are kept. `survey` reads the data once into a
working copy of codes, as a `layout` says. `sides` deals its rows as they would be dealt in memory.
`deal` gives a study the sample that it ranks and reviews, and fits and tests on all the rows.
"""
