"""Time keenfit beside its peers. Run nothing else meanwhile."""

from argparse import ArgumentParser
from itertools import groupby

from benchmarks.harness import contest, environment, table
from benchmarks.harness.benchmark import catalogue


def _parser() -> ArgumentParser:
    parser = ArgumentParser("python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("which", nargs="*", help="numbers or names of benchmarks, or 'all'")
    add("--list", action="store_true", help="list the benchmarks")
    add("--repeats", type=int, default=5, help="timed turns of each contender (default: 5)")
    add("--peer", action="append", dest="peers", metavar="NAME", help="only this peer; repeatable")
    add("--python", action="append", default=[], metavar="PEER=PATH", help="a peer's interpreter")
    add("--ours", action="store_const", const=[], dest="peers", help="no peers")
    add("--warm", action="store_true", help="skip our first-ever and new-process times")
    add("--peaks", action="store_true", help="measure the machine, and give our share of its peak")
    add("--avx2", action="store_true", help="hold keenfit, and peers that allow it, to AVX2")
    return parser


def main() -> None:
    parser = _parser()
    options = parser.parse_args()
    known = catalogue()
    if options.list or not options.which:
        for benchmark in known:
            print(f"{benchmark.number:>2}  {benchmark.name:<40} {benchmark.title}")
        return
    keys = {benchmark.name: {"all", benchmark.name, str(benchmark.number)} for benchmark in known}
    if unknown := set(options.which).difference(*keys.values()):
        parser.error(f"there is no benchmark {min(unknown)}; --list shows them")
    if options.repeats < 1:
        parser.error("--repeats must be 1 or more")
    chosen = [benchmark for benchmark in known if keys[benchmark.name] & set(options.which)]
    print(environment.configure(options.avx2))
    pythons = dict(given.split("=", 1) for given in options.python)
    peaks = contest.peaks() if options.peaks else None
    if peaks:
        print(table.describe_peaks(peaks))
    for _, variants in groupby(chosen, lambda benchmark: benchmark.number):
        turns = options.repeats, not options.warm
        for result in contest.run(list(variants), options.peers, pythons, *turns):
            print(f"\n{table.describe(result, peaks)}", flush=True)
        print(table.describe_pools(result))


if __name__ == "__main__":
    main()
