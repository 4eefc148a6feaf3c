"""Exact nearest-neighbour search.

Neighbours are ranked by `distances.direct` alone, and equal distances go to the lower row. The
register tile only *screens*: it discards the rows that provably cannot beat a query's present
k-th best, and the few that pass are measured directly. So the element type of the tile, the order
in which rows are visited and the number of threads change the time, never the answer.

    distances   the direct formulas
    best        each query's k best so far
    kept        those, or all the pairs within a bound
    screens     how rows are coded for the tile, and the error bounds
    scan        the loop nest
    kd, tree    a k-d tree for few columns, and when it pays
    tasks       which way to search; groups, shards and threads
    nearest     the public functions, and sums that float64 cannot hold

A large search screens *sketches* of the rows, which are bytes and often far fewer:

    grid        rows rounded to bytes
    codes       bytes packed for the tiles
    sketches    fine and coarse codes, and the error bounds
    directions  what to project on, judged on a sample
    costs       the figures behind such choices
    cells       an order in which near rows come first
    sieve       the loop nest
    waiting     the direct distances of what passes
    groups      its tasks, and when they give up
    pruned      all of that in turn

Rows that are mostly zeros are kept as `sparse_rows`, and searched by `sparse` or `sparse_centres`.
"""
