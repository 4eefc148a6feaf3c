"""Many shapes and types of input, beside the peers: `python -m benchmarks.breadth --help`.

Each module here, but `case` and `inputs`, covers one topic and lists its `Case`s in `CASES`.
"""
