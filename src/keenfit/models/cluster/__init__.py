"""k-means.

A row belongs to the centre that `distances.direct` puts nearest, and a tie goes to the lower
centre. Bounds and byte codes only spare the measurements that could not change that, so the steps
are those of plain float64 Lloyd, on any CPU and any number of threads.

    kmeans         the estimator
    points         the rows, checked once and shared by every run
    sparse_points  those, where they stay sparse
    starts         what `init` and `n_init` ask for
    seeding        greedy k-means++, then swaps
    lloyd          assign, average, repeat; and no empty cluster
    assignment     each row's nearest centre, from step to step
    labels         the same just once, a block at a time
    bounds         how long a label is sure to last
    measure        the nearest centre by measuring them all
    screen         the nearest centre from rows and centres rounded to bytes
    floors         in many columns, a bound for each row and centre
    sift           the nearest centre among the few that those leave
    sums           each cluster's sum, changed only by the rows that move
    sample         rows in parts: one pass checks them, and draws those on which the start is chosen
    passes         rows in parts: Lloyd's steps, many to a pass
    batches        `partial_fit`
    choice         `n_clusters="auto"`
"""
