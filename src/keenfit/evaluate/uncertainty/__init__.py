"""How far a score on test rows may be from the score on all rows like them.

`intervals` has the public functions. They take the `scored_rows`, find each row's `influence` on
the score, and turn that into `bounds`.
"""
