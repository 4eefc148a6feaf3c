"""The estimators. Each family has a folder: `linear`, `neighbors`, `cluster`, `neural` and `rules`.

`table_model` joins an estimator to its columns and their encoder, and is what `keenfit fit` saves.
The rest is shared:

    base, scores            base classes, and labels and probabilities from raw scores
    inputs, targets         the checks of X and of y
    classes                 class numbers and class weights
    sources, checked_parts  rows that are not in memory, and the same checks on each part
    part_folds              their folds
    row_wise                a fitted model's methods on Dask
    stepwise/               what gradient descent and neural nets have in common
"""
