"""A table read in parts of any size is the table that is read whole."""

import gzip
import pickle
import random
import struct

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from keenfit import read_table
from keenfit.data.images.idx_parts import image_parts
from keenfit.data.memory import Budget
from keenfit.data.opening import table_parts
from keenfit.data.options import ReadOptions
from keenfit.data.reading import load_table
from keenfit.data.table import merged_strays
from keenfit.errors import InputError


def outcome(read):
    """All that a user can see of some tables, or the message that refuses them."""
    try:
        tables = read()
    except InputError as error:
        return str(error)
    first = tables[0]
    strays = merged_strays(s for t in tables for s in map(t.strays, t.written) if s)
    return {
        "types": {tuple(table.frame.schema.items()) for table in tables},
        "rows": [row for table in tables for row in table.frame.rows()],
        "lines": [line for table in tables for line in table.lines.tolist()],
        "written": {name: [c for t in tables for c in t.written[name]] for name in first.written},
        "strays": sorted(found.message for found in strays),
        "facts": (first.how, first.has_header, first.decimal, first.date_orders, first.left_out),
    }


def in_parts(path, cells, **options):
    with table_parts(path, ReadOptions(**options), Budget(0, cells)) as parts:
        assert parts.is_streamed
        parts, tables = parts.settled_by(lambda parts: list(parts.each(lambda table: table)))
        assert parts.counts == [len(table.frame) for table in tables]
        return tables


def assert_same(path, sizes, **options):
    whole = outcome(lambda: [load_table(path, **options)])
    for cells in sizes:
        assert outcome(lambda: in_parts(path, cells, **options)) == whole  # noqa: B023
    return whole


def messy_text(seed):
    """A synthetic file whose columns show what they are only late, and its options."""
    rng = random.Random(seed)
    pick, rows = rng.choice, rng.choice([12, 40, 230])
    delimiter, mark = pick([(",", "."), (",", "."), (";", ","), ("\t", "."), (";", ".")])

    def decimal(_):
        return f"{rng.uniform(-50, 50):.2f}".replace(".", mark)

    def late(early, then):
        turn = rng.randrange(rows * 9 // 10, rows)
        return lambda i: then(i) if i == turn else early(i)

    kinds = [
        lambda: decimal,
        lambda: late(lambda i: str(7 * i), decimal),
        lambda: late(decimal, lambda i: pick(["oops", "-", "n/a", " ", "#DIV/0!"])),
        lambda: late(lambda i: f"{i % 12 + 1:02}/03/2024", lambda i: pick(["25/03/2024", "soon"])),
        lambda: late(lambda i: f"2024-01-{i % 28 + 1:02}", lambda i: "2024-02-01 10:30"),
        lambda: late(lambda i: "", lambda i: pick(["5", "word", "2020-01-01"])),
        lambda: late(lambda i: f"1{mark}{i + 100}", decimal),
        lambda: lambda i: pick(["red", "café crème", "x^2", "NA", '5" pipe'][: 4 + seed % 2]),
        lambda: lambda i: pick(['"two\nlines"', f'"a{delimiter} ""b""\n\nc"', "plain", '"q"']),
        lambda: lambda i: pick(["1", "2", "1", "3+"]),
        lambda: lambda i: "<LOD" if i < rows // 3 else decimal(i),
        lambda: lambda i: pick([f"${i}", f"(${i})", f"${i}{mark}50"]),
        lambda: late(lambda i: f"{i}%", lambda i: "5"),
    ]
    columns = [str, *(pick(kinds)() for _ in range(rng.randint(2, 4)))]
    lines = [delimiter.join(column(i) for column in columns) for i in range(rows)]
    for extra in ("", delimiter * (len(columns) - 1), "# a remark", pick(["", "", "", "1"])):
        if rng.random() < 0.3:
            lines.insert(rng.randrange(5, rows), extra)
    if rng.random() < 0.3:
        lines.append(delimiter.join([str(sum(range(rows))), "Total", *[""] * (len(columns) - 2)]))
    names = [delimiter.join(f"c{j}" for j in range(len(columns)))]
    if rng.random() < 0.2:
        names.append(delimiter.join(["kg", *[""] * (len(columns) - 1)]))
    text = "\n".join(pick([[], ["A title", ""]]) + names + lines) + pick(["\n", "", "\n\n\n"])
    text = text.replace("\n", pick(["\n", "\n", "\r\n", "\r"]))
    content = text.encode(pick(["utf-8", "utf-8", "utf-8-sig", "cp1252", "utf-16"]))
    options = pick([{}, {}, {"keep_empty_rows": True}, {"missing": ["7"], "text": ["c1"]}])
    return gzip.compress(content) if rng.random() < 0.2 else content, options, rows * len(columns)


@pytest.mark.parametrize(
    "seed", [*range(4), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(4, 16))]
)
def test_the_size_of_the_parts_changes_nothing(tmp_path, seed):
    content, options, cells = messy_text(seed)
    (path := tmp_path / "messy.csv").write_bytes(content)
    assert_same(path, [cells // 13, cells // 2], **options)


def test_late_rows_decide_types_and_messages_name_their_lines(tmp_path):
    rows = [f'{i},{i % 12 + 1}/1/2024,{i},"a\nb"' for i in range(300)]
    rows[290] = "2.5,25/1/2024,oops,c"
    (path := tmp_path / "late.csv").write_text("\n".join(["n,day,m,note", *rows]))
    whole = assert_same(path, [200])
    assert [kind for _, kind in min(whole["types"])] == [pl.Float64, pl.Date, pl.Int64, pl.String]
    assert "line 582, column 'm': 'oops'" in whole["strays"][0]


@pytest.mark.parametrize("bad", ["1,2,3", "1", '1,"open'])
def test_a_bad_line_is_named(tmp_path, bad):
    rows = [f"{i},{i}.5" for i in range(300)]
    (path := tmp_path / "bad.csv").write_text("\n".join(["a,b", *rows[:250], bad, *rows[250:]]))
    assert "line 252" in assert_same(path, [100])


@pytest.mark.parametrize(("last", "runs"), [("7,red", 1), ("7.5,red", 2)])
def test_a_job_is_done_again_only_after_a_wrong_guess(tmp_path, last, runs):
    (path := tmp_path / "a.csv").write_text("a,b\n" + "1,blue\n" * 300 + last)
    sums, passes = [], []

    def job(parts):
        sums.append(0)
        for total in parts.each(lambda table: table.frame["a"].sum()):
            sums[-1] += total

    with table_parts(path, ReadOptions(), Budget(0, 100)) as parts:
        parts.mapper = lambda work, pieces: passes.append(1) or map(work, pieces)
        parts.settled_by(job)
        loaders = pickle.loads(pickle.dumps(parts.loaders))
        assert sum(len(load().frame) for load in loaders) == parts.rows == 301
        path.write_text("a,b\n")
        with pytest.raises(InputError, match="changed while"):
            loaders[0]()
    assert len(sums) == len(passes) == runs and sums[-1] == 300 + float(last.split(",")[0])


@pytest.mark.slow
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_a_first_accent_after_megabytes(write, encoding):
    text = "n,note\n" + f"1,{'plain words ' * 40}\n" * 5000 + "2,un café crème très chaud\n"
    path = write(text.encode(encoding))
    assert assert_same(path, [100_000])["rows"][-1] == (2, "un café crème très chaud")


def test_what_cannot_be_read_in_parts_is_refused(write):
    for content in (b'[{"a": 1}' + b" " * 20_000_000, b"1 1:0.5 3:2\n" * 50):
        with pytest.raises(InputError, match="only delimited text, Parquet and IDX"):
            in_parts(write(content), 100)


def test_an_unpacked_copy_is_deleted_after_an_error(write):
    path = write("a,b\r" + "1,2\r" * 50, "a.gz")
    with pytest.raises(KeyboardInterrupt), table_parts(path, ReadOptions(), Budget(0, 20)) as parts:
        assert (copy := parts.pieces[0].file.path).read_text().startswith("a,b\n1,2\n")
        raise KeyboardInterrupt
    assert not copy.exists()


def test_a_folder_of_parquet_is_one_table(tmp_path):
    for year, part, x in [(2023, 2, [1, 2]), (2023, 10, [3, 4]), (2024, 0, [5.5, None])]:
        (folder := tmp_path / f"year={year}").mkdir(exist_ok=True)
        frame = pl.DataFrame({"x": x, "day": [f"{part + 3}/2/2024"] * 2, "*": ["a", "b"]})
        frame.write_parquet(folder / f"part[{part}].parquet")
    (tmp_path / "_SUCCESS").touch()
    frame = read_table(tmp_path)
    expected = pl.DataFrame({"year": [2023] * 4 + [2024] * 2, "x": [1.0, 2, 3, 4, 5.5, None]})
    assert_frame_equal(frame[:, :2], expected)
    assert frame["day"].dt.day().to_list() == [5, 5, 13, 13, 3, 3]
    assert_same(tmp_path, [4, 16])
    (packed := tmp_path / "one.gz").write_bytes(gzip.compress(min(folder.iterdir()).read_bytes()))
    assert len(assert_same(packed, [3])["rows"]) == 2
    assert_same(folder / "part[0].parquet", [3])
    pl.DataFrame({"x": [1]}).write_parquet(folder / "other.parquet")
    with pytest.raises(InputError, match=r"other\.parquet has the column"):
        read_table(tmp_path)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_idx_files_in_parts(tmp_path, pack):
    images = np.arange(7 * 6, dtype=">i2").reshape(7, 2, 3)
    content = struct.pack(">4B3I", 0, 0, 0x0B, 3, *images.shape) + images.tobytes()
    (tmp_path / "train-images").write_bytes(pack(content))
    (tmp_path / "train-labels").write_bytes(pack(struct.pack(">4BI7B", 0, 0, 8, 1, 7, *range(7))))
    with image_parts(tmp_path, "train", Budget(0, 18)) as parts:
        X, y = map(np.concatenate, zip(*(load() for load in parts.loaders), strict=True))
    assert (parts.counts, parts.shape, y.tolist()) == ([3, 3, 1], (2, 3), list(range(7)))
    assert np.array_equal(X, images.reshape(7, 6)) and X.dtype.isnative
    (tmp_path / "train-images").write_bytes(pack(content[:-1]))
    with pytest.raises(InputError, match="cut short"), image_parts(tmp_path, "train", Budget(0, 9)):
        pass


def test_byte_order_marks(write):
    text = "\ufeff\ufeffa,b\n1,2\n3,4\n"
    assert assert_same(write(text), [2])["rows"] == [(1, 2), (3, 4)]
    assert assert_same(write(text.encode("utf-32")), [2], encoding="utf-32")["rows"][0] == (1, 2)


def test_a_binary_file_that_changes_is_refused(tmp_path):
    (path := tmp_path / "file").write_bytes(struct.pack(">4B2I8x", 0, 0, 8, 2, 4, 2))
    with image_parts(path, "train", Budget(0, 4)) as parts:
        pl.DataFrame({"x": range(4)}).write_parquet(path)
        with pytest.raises(InputError, match="changed while"):
            parts.loaders[0]()
    with table_parts(path, ReadOptions(), Budget(0, 2)) as parts:
        pl.DataFrame({"x": range(400)}).write_parquet(path)
        with pytest.raises(InputError, match="changed while"):
            parts.loaders[0]()


def test_sizes_of_memory():
    sizes = [Budget.of(size).total for size in ("500MB", "2G", "1.5 GiB", 10**9)]
    assert sizes == [5 * 10**8, 2 * 10**9, 3 * 2**29, 10**9]
    for size, message in [("100MB", "at least 400MB"), ("500", "too little"), ("lots", "such as")]:
        with pytest.raises(InputError, match=message):
            Budget.of(size)
