"""Which rows are trained on, and which are held out.

`splits` parts the rows once, by `dealing` out classes or groups. `folds` is the `cv` option.
"""
