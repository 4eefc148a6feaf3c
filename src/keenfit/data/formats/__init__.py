"""Tables that are not delimited text, a file for each format. Only `parquet` is read in parts."""
