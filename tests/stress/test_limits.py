"""Past a stated limit, a command refuses with little memory and time."""

import gzip
import json
import struct
import sys
import zipfile
from compression import zstd

import numpy as np
import pytest

from keenfit import InputError, read_table
from keenfit.data import limits

MEMORY, SECONDS = 3 * 10**9, 20  # for each command. Time is the CPU's, which no other job takes.

CAPPED = """
    import contextlib, io, json, os, resource, time
    from keenfit.cli import app

    os.chdir(os.environ["FOLDER"])
    resource.setrlimit(resource.RLIMIT_DATA, ({memory}, {memory}))

    def run(command, seconds):
        hard = resource.getrlimit(resource.RLIMIT_CPU)[1]
        resource.setrlimit(resource.RLIMIT_CPU, (int(time.process_time()) + seconds, hard))
        with contextlib.redirect_stderr(io.StringIO()) as errors:
            with contextlib.redirect_stdout(io.StringIO()):
                return app(command.split(), standalone_mode=False) or 0, errors.getvalue()

    run("rules wide-basket.csv --max-length 2 --support 1", 300)  # compiles the search
    print(json.dumps({{command: run(command, {seconds}) for command in {commands}}}))
"""

REFUSALS = {
    "inspect wide.csv": "3,000,000 columns, and a table may have 1,000,000",
    "inspect wide.npy": "3,000,000 columns, and a table may have 1,000,000",
    "inspect wide.svm": "too many for a dense table",
    "fit labels.csv --task classification": "too many for classes",
    "inspect levels.csv --kind x=category --memory 400MB": "cannot be a category",
    "fit forty.csv --model polynomial --set degree=9": "10,000",
    "rules wide-basket.csv --support 1": "more than 100,000,000 items",
    "inspect zeros.gz": "unpacks to over 500MB",
    "inspect zeros.gz --memory 400MB": "unpacks to over 500MB",
    "inspect zeros.zst": "unpacks to over 500MB",
    "rules zeros.gz": "unpacks to over 500MB",
    "inspect images": "unpacks to over 500MB",
    "inspect zeros.zip": "unpacks to over 500MB",
    "inspect zeros.xlsx": "unpacks to over 500MB",
}
SURVIVED = ["inspect empty-lines.csv", "inspect one-name.csv", "inspect long-cells.csv"]


def write_files(folder):
    def table(name, header, rows):
        (folder / name).write_text("".join(",".join(map(str, r)) + "\n" for r in [header, *rows]))

    (folder / "wide.csv").write_text(("1," * 2_999_999 + "1\n") * 2)
    np.save(folder / "wide.npy", np.zeros((2, 3_000_000), np.uint8))
    (folder / "wide.svm").write_text("1 1:1\n0 2000000000:1\n")
    table("labels.csv", "xy", ((i % 7, f"c{i // 2}") for i in range(22_000)))
    table("levels.csv", "xyzuv", ((i // 2, 1, 2, 3, 4) for i in range(400_000)))
    table("forty.csv", [f"x{j}" for j in range(41)], np.random.default_rng(0).random((60, 41)))
    table("wide-basket.csv", range(60), [range(60), range(59)])
    table("empty-lines.csv", ["a"] * 2000, [range(2000), *[()] * 500_000, range(2000)])
    table("long-cells.csv", ["1" * 300_000 + "x"], [["word"], ["label"]])
    table("one-name.csv", ["a"] * 20_000, [[1] * 20_000] * 2)

    zeros = gzip.compress(b"0,0\n" * 2**20) * 2500  # 10 GB
    (folder / "zeros.gz").write_bytes(zeros)
    (folder / "zeros.zst").write_bytes(zstd.compress(b"0,0\n" * 2**20) * 2500)
    (folder / "images").mkdir()
    header = struct.pack(">4B3I", 0, 0, 8, 3, 2500, 2048, 2048)
    (folder / "images/train-images").write_bytes(gzip.compress(header) + zeros)
    (folder / "images/train-labels").write_bytes(struct.pack(">4BI2500x", 0, 0, 8, 1, 2500))
    for name, part in ("zeros.zip", "a.csv"), ("zeros.xlsx", "[Content_Types].xml"):
        with zipfile.ZipFile(folder / name, "w") as archive:
            archive.writestr(part, "0,0\n")
            archive.getinfo(part).file_size = 10**10


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory, run_python):
    if sys.platform != "linux":
        pytest.skip("only Linux caps mapped memory")
    write_files(folder := tmp_path_factory.mktemp("limits"))
    script = CAPPED.format(memory=MEMORY, seconds=SECONDS, commands=[*REFUSALS, *SURVIVED])
    return json.loads(run_python(script, FOLDER=folder, OMP_NUM_THREADS=2, POLARS_MAX_THREADS=2))


@pytest.mark.slow
@pytest.mark.parametrize("command", REFUSALS)
def test_a_limit_refuses_quickly(outcomes, command):
    code, message = outcomes[command]
    assert code == 2 and REFUSALS[command] in message, message


@pytest.mark.slow
@pytest.mark.parametrize("command", SURVIVED)
def test_a_small_odd_file_takes_little(outcomes, command):
    assert outcomes[command][0] == 0, outcomes[command][1]


def test_a_large_packed_file_is_refused_only_if_it_is_dense(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "_FREELY_UNPACKED", 1000)
    path = tmp_path / "a.gz"
    path.write_bytes(gzip.compress("".join(f"{i},0\n" for i in range(50_000)).encode()))
    assert len(read_table(path)) == 50_000
    path.write_bytes(gzip.compress(b"0,0\n" * 50_000))
    with pytest.raises(InputError, match="200 times its size"):
        read_table(path)
