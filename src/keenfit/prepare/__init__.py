"""From a user's columns to the numbers that a model takes.

A table is coded once, and whatever is learned from rows is learned from those codes, in each fold.

    census, kinds, spelling  what each `column` is taken for, with no look at the target
    schema                   the columns of a fitted model, and where they are in other data
    coding, samples          the cells as one matrix of codes, and such rows with their targets
    code_encoder             from codes to a model's inputs, by way of their `statistics`
    levels, calendar         its columns for a category and for a date
    standardizer             its scales, with `scale_kernels` for large matrices
    table_encoder, inputs    all of that as one transformer, for frames and arrays
    images/                  augmentation, deskewing, and a person's own pictures
"""
