"""`keenfit fit` on a file larger than the memory that it is given."""
