"""The user's data as rows for a model.

sources          what `DATA` may be
training_data    inputs and a `target`, whose columns are still to be judged
unlabelled_data  the same with no target
new_data         rows for a model that has its columns already, in `batches`
typed_values     such rows from `--at`
arrivals         such rows, kept for an update
reading_notes    what reading changed or left out
"""
