"""Tables from delimited text, as people save or type it.

`decoding` makes it UTF-8. `layout` finds the `delimiter` and the `header` from the first `records`.
`rows` reads them all, through `plain_numbers` where that is faster, and `edges` finds the rows of
units and totals. `whole` joins these steps for a file in memory, and `pieces` for one that
`cutting` has divided. `sweep` counts a block's lines.
"""
