"""`fit` and `cluster` on rows that do not fit in memory.

`opening` decides whether to stream, and where rows are kept. `survey` (or `images`) reads the data
once into a working copy of codes, as a `layout` says and with any `packing`. For `fit`, `dealing`
gives the rows the `sides` that they would have in memory, and draws the sample that is ranked and
reviewed. Its `deal` then fits and tests on all the `rows`. `clusters` is the job of `cluster`.
"""
