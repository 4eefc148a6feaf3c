"""Frequent itemsets and association rules. `itemsets`, `rules` and `recommendation` are public.

`baskets` turns any input into `lists` of numbers. `search` takes one item at a time, and turns the
baskets that hold it, read in `batches`, into `bitsets` for the other items; `eclat` intersects
those, depth first. An item that is in every basket of an itemset changes no count, so it is set
aside as optional. What is found goes into a compact `log`, whose size is checked against the
`limits` before it is spelt out, a `sorted_row` at a time.

`generation` splits itemsets into rules, `counting` counts itemsets that are known already,
`measures` makes the frame of rules, and `highlights` picks those worth reading.
"""
