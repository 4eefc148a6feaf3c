"""keenfit beside its peers: `python -m benchmarks --help`.

Each module here covers one topic, and lists its `Benchmark`s in `BENCHMARKS`. A module imports
keenfit and the peers only inside its contenders, each of which runs in a process of its own.
"""
