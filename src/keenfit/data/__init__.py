"""Files to frames and arrays.

A table is read whole by `reading`, which tells its format from its content, or within a budget of
`memory` by `opening`. Both take their bytes from `source`, free of any `packing`. They obey the
`options` and the `limits`, and give a `table`, as `frames` does for data that is in memory already.

A table too large for memory comes in `parts`: a `plan` turns each piece of the file into a part
with the names and types of the whole, and `passes` runs a job over them.

    text/      delimited text, as people save or type it
    formats/   Excel, Parquet, LIBSVM, .npy and zip
    columns/   each column's name and type, whatever the format
    baskets/   lists of items
    images/    IDX files, the named data sets, and pictures
"""
