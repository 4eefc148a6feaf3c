"""What iterative solvers say of columns that they cannot tell apart."""

BLURRED = (
    "Some columns are so nearly combinations of others, as the powers of a year are, that rounding "
    "hides what differs, and the fit may be worse than it could be. Centre such a column before "
    "taking its powers, or drop the near copies."
)
