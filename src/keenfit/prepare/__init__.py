"""From a user's columns to the numbers that a model takes.

`kinds` judges each `column` from its `census`, and `coding` turns the cells into one matrix of
codes. `code_encoder` learns from their `statistics` and gives the features, by way of `levels`,
`calendar` and `standardizer`. `table_encoder` does all that to the frames and arrays of `inputs`.
`schema` and `spelling` find a model's columns and labels in other data. `images` distorts images.
"""
