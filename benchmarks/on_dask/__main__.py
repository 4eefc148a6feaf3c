"""Time fits on a local Dask cluster, on rows that its workers hold. Run nothing else meanwhile."""

import logging
import os
import re
import warnings
from argparse import ArgumentParser
from statistics import median
from time import perf_counter

from distributed import Client, LocalCluster, wait

from benchmarks.harness import OURS, environment
from benchmarks.on_dask import traffic
from benchmarks.on_dask.jobs import COLUMNS, JOBS, Job


def run(client: Client, job: Job, peers: str, rows: int, parts: int, repeats: int) -> None:
    small, (X, y) = client.persist(job.data(2000, parts)), client.persist(job.data(rows, parts))
    wait([*small, X, y])
    seconds = {}
    for who, fit in job.contenders.items():
        if who != OURS and not re.search(peers, who):
            continue
        fit(*(X, y) if who == OURS or repeats > 1 else small)  # imports and compiles
        before, times = traffic.totals(client), []
        for _ in range(repeats):
            start = perf_counter()
            answer = fit(X, y)
            times.append(perf_counter() - start)
        back, out, tasks = (
            (now - then) / repeats for now, then in zip(traffic.totals(client), before, strict=True)
        )
        seconds[who] = median(times)
        print(
            f"  {who:<15}{seconds[who]:7.3f} s  {seconds[who] / seconds[OURS]:6.1f}x  "
            f"{job.loss_name} {job.loss(answer, X, y).mean().compute():.9f}  "
            f"{back / 1e6:.3f} MB from workers, {out / 1e6:.3f} MB from the rest"
            + f", {tasks / parts:g} passes"
            * (who == OURS),
            flush=True,
        )


def main() -> None:
    parser = ArgumentParser("python -m benchmarks.on_dask", description=__doc__)
    add = parser.add_argument
    add("jobs", nargs="*", help=f"of {', '.join(JOBS)} (default: all)")
    add("--rows", type=int, default=2_000_000)
    add("--parts", type=int, default=8)
    add("--repeats", type=int, default=3)
    add("--peers", default="", help="a regular expression for those to time")
    options = parser.parse_args()
    if unknown := set(options.jobs) - JOBS.keys():
        parser.error(f"there is no job {min(unknown)}")
    print(environment.configure(avx2=False))
    warnings.simplefilter("ignore")
    cluster = LocalCluster(
        n_workers=os.cpu_count(),
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        silence_logs=logging.ERROR,
    )
    with cluster, Client(cluster) as client:
        traffic.count_bytes()
        client.run(traffic.count_bytes)
        for name in options.jobs or JOBS:
            size = f"{options.rows:,} x {COLUMNS} ({8 * options.rows * COLUMNS / 1e6:,.0f} MB)"
            print(f"{name}, {size} in {options.parts} parts")
            run(client, JOBS[name], options.peers, options.rows, options.parts, options.repeats)


if __name__ == "__main__":
    main()
