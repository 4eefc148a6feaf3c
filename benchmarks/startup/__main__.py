"""Time whole commands beside importing scikit-learn, and beside faiss. Run nothing else meanwhile.

Each command takes turns with its yardsticks, and the medians are compared.
"""

import csv
import json
import os
import subprocess
import sys
from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import NamedTuple

from sklearn.datasets import load_diabetes, load_iris

from benchmarks.harness import environment, public_data
from keenfit.study.catalogue import FAMILIES

Command = Callable[[], str]


class Case(NamedTuple):
    name: str
    command: Command
    most: float  # of its time over the first yardstick's
    is_warm: bool = True


def _python(*words: object, **variables: str) -> str:
    environ = os.environ | variables
    environ.pop("PYTHONDONTWRITEBYTECODE", None)  # as after `pip install`, which writes it
    done = subprocess.run([sys.executable, *map(str, words)], env=environ, capture_output=True)
    if done.returncode:
        raise SystemExit(done.stderr.decode())
    return done.stdout.decode()


_keenfit = partial(_python, "-m", "keenfit")
_IMPORTS = {
    f"import {name}": partial(_python, "-c", f"import {name}")
    for name in ("sklearn", "sklearn.linear_model")
}


def _fit(data: object, out: Path, *options: str, **variables: str) -> str:
    return _keenfit("fit", data, "--out", out, "--overwrite", "--json", *options, **variables)


def _table(load: Callable[..., tuple], path: Path) -> Path:
    X, y = load(return_X_y=True)
    with path.open("w", newline="") as file:
        header = [*(f"x{j}" for j in range(X.shape[1])), "y"]
        csv.writer(file).writerows([header, *([*row, t] for row, t in zip(X, y, strict=True))])
    return path


def _warm_cases(folder: Path) -> Iterator[Case]:
    """Each model on 442 rows with a numeric target, and on 150 rows of three classes."""
    numbers = _table(load_diabetes, folder / "diabetes.csv")
    classes = _table(load_iris, folder / "iris.csv")
    for name, family in FAMILIES.items():
        for table, estimator in ((numbers, family.regressor), (classes, family.classifier)):
            if estimator:
                fit = partial(_fit, table, folder / name, "--model", name)
                yield Case(f"fit {table.name} --model {name}", fit, 1.5)
    predict = partial(_keenfit, "predict", folder / "linear" / "model.keenfit", numbers)
    yield Case("predict (linear)", predict, 1.5)


def _first_run(folder: Path) -> str:
    with TemporaryDirectory() as cache:
        return _fit("digits", folder / "digits", KEENFIT_CACHE=cache)


def _seconds(command: Command) -> float:
    start = perf_counter()
    command()
    return perf_counter() - start


def _compare(cases: list[Case], yardsticks: dict[str, Command], repeats: int) -> None:
    commands = yardsticks | {case.name: case.command for case in cases}
    for command in (*yardsticks.values(), *(case.command for case in cases if case.is_warm)):
        command()
    turns = [{name: _seconds(each) for name, each in commands.items()} for _ in range(repeats)]
    seconds = {name: median(turn[name] for turn in turns) for name in commands}
    for name in yardsticks:
        print(f"{name:<38}{seconds[name]:6.2f} s")
    for name, _, most, _ in cases:
        ratios = [seconds[name] / seconds[yardstick] for yardstick in yardsticks]
        shown = "".join(f"{ratio:7.2f}x" for ratio in ratios)
        verdict = "" if ratios[0] <= most else ": MISSED"
        print(f"{name:<38}{seconds[name]:6.2f} s{shown}  (at most {most:g}x){verdict}", flush=True)


def _mnist(folder: Path, repeats: int) -> None:
    if (data := public_data("mnist")) is None:
        raise SystemExit("Set KEENFIT_TEST_DATA to a folder that has mnist/.")

    def checked(command: Command) -> str:
        if (correct := json.loads(printed := command())["test"]["correct"]) != 9691:
            raise SystemExit(f"{correct} are correct, not the published 9,691.")
        return printed

    ours = partial(_fit, data, folder / "mnist", "--model", "knn", "--set", "n_neighbors=1")
    theirs = partial(_python, Path(__file__).with_name("faiss_script.py"), data, folder / "faiss")
    case = Case("fit mnist, 1-NN", partial(checked, ours), 0.5)
    _compare([case], {"faiss script": partial(checked, theirs)}, repeats)


_PARTS: dict[str, Callable[[Path, int], None]] = {
    "help": lambda _, n: _compare([Case("--help", partial(_keenfit, "--help"), 0.25)], _IMPORTS, n),
    "warm": lambda folder, n: _compare(list(_warm_cases(folder)), _IMPORTS, n),
    "first": lambda folder, n: _compare(
        [Case("fit digits, first ever", partial(_first_run, folder), 15, False)], _IMPORTS, n
    ),
    "mnist": _mnist,
}


def main() -> None:
    parser = ArgumentParser("python -m benchmarks.startup", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(_PARTS)} (default: all)")
    parser.add_argument("--repeats", type=int, default=3, help="turns of each (default: 3)")
    options = parser.parse_args()
    if unknown := set(options.parts) - _PARTS.keys():
        parser.error(f"there is no part {min(unknown)}")
    if options.repeats < 1:
        parser.error("--repeats must be 1 or more")
    print(environment.configure(avx2=False))
    for part in options.parts or _PARTS:
        print()
        with TemporaryDirectory() as folder:
            _PARTS[part](Path(folder), options.repeats)


if __name__ == "__main__":
    main()
