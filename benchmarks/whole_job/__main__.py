"""Score and time `keenfit fit` beside a careful scikit-learn pipeline. Run nothing else meanwhile.

The pipeline takes minutes, so its results are kept in keenfit's cache folder.
"""

import hashlib
import json
import subprocess
import sys
from argparse import ArgumentParser
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

from benchmarks.whole_job.tables import TABLES, Table, write_split
from keenfit.compute.disk.files import cache_folder

CAREFUL = Path(__file__).with_name("careful.py")

Run = dict[str, Any]


def _run(table: Table, *words: object) -> Run:
    start = perf_counter()
    output = subprocess.check_output([sys.executable, *map(str, words)])
    seconds, result = perf_counter() - start, json.loads(output)
    return {"model": result["model"], "score": result["test"][table.metric], "seconds": seconds}


def careful(table: Table, train: Path, test: Path, afresh: bool) -> Run:
    given = CAREFUL.read_bytes() + train.read_bytes() + repr(table).encode()
    kept = cache_folder() / "careful" / f"{hashlib.sha256(given).hexdigest()[:16]}.json"
    if afresh or not kept.exists():
        result = _run(table, CAREFUL, train, test, table.target, table.metric, *table.dropped)
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_text(json.dumps(result))
    return json.loads(kept.read_text())


def ours(table: Table, train: Path, test: Path) -> Run:
    task = "regression" if table.metric == "r2" else "classification"
    options = ["--target", table.target, "--task", task, "--test", test, "--json"]
    return _run(table, "-m", "keenfit", "fit", train, *options, "--out", train.with_name("out"))


def _describe(runs: list[Run]) -> str:
    models = ", ".join(sorted({run["model"] for run in runs}))
    score, seconds = mean(run["score"] for run in runs), median(run["seconds"] for run in runs)
    return f"{score:.4f} in {seconds:5.1f} s ({models})"


def main() -> None:
    parser = ArgumentParser("python -m benchmarks.whole_job", description=__doc__)
    parser.add_argument("tables", nargs="*", help=f"any of {', '.join(TABLES)} (default: all)")
    parser.add_argument("--seeds", type=int, default=5, help="splits of each table (default: 5)")
    parser.add_argument("--afresh", action="store_true", help="run the pipeline again, to time it")
    parser.add_argument("--only", choices=["careful", "keenfit"], help="run just this one")
    options = parser.parse_args()
    if unknown := set(options.tables) - TABLES.keys():
        parser.error(f"there is no table {min(unknown)}")
    for name in options.tables or TABLES:
        table, runs = TABLES[name], {"careful": [], "keenfit": []}
        for seed in range(options.seeds):
            with TemporaryDirectory() as folder:
                files = write_split(table, seed, Path(folder))
                if options.only != "keenfit":
                    runs["careful"].append(careful(table, *files, options.afresh))
                if options.only != "careful":
                    runs["keenfit"].append(ours(table, *files))
        for who in filter(runs.get, runs):
            print(f"{name:<11}{table.metric:<9}{who:<8}{_describe(runs[who])}", flush=True)


if __name__ == "__main__":
    main()
