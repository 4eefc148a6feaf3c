"""Each column's name and type.

`cells` says how one number or missing value is spelt, and `numerals` and `dates` convert whole
columns. `evidence` counts what a column holds, in a form that adds up over a table's parts, and
`decision` picks the type from it. `names` gives each column a name of its own.
"""
