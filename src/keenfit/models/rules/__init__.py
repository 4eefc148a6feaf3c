"""Frequent itemsets and association rules.

`baskets` turns any input into lists of numbers. `search` takes one item at a time, and turns the
baskets that hold it, read in `batches`, into a bitset for each other item; `eclat` intersects
those, depth first. An item that is in every basket of an itemset changes no count, so it is set
aside as optional. What is found goes into a compact `log`, whose size is known before it is spelt
out as `itemsets`. `generation` splits itemsets into rules.
"""
