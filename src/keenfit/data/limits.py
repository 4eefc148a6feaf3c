"""What no file may ask for, however small it is."""

from keenfit.errors import InputError

MOST_COLUMNS = 1_000_000
_FREELY_UNPACKED, _MOST_PACKING = 500_000_000, 200  # tables and images shrink by about 3 to 30


def check_columns(count: int, source: str) -> None:
    if count > MOST_COLUMNS:
        raise InputError(
            f"{source} has {count:,} columns, and a table may have {MOST_COLUMNS:,}. If its rows "
            "are the variables, transpose it. In Python, pass an array to a model."
        )


def check_unpacked(size: int, packed: int, source: str) -> None:
    if size > max(_FREELY_UNPACKED, _MOST_PACKING * packed):
        raise InputError(
            f"{source} unpacks to over {_FREELY_UNPACKED // 10**6}MB and {_MOST_PACKING} times its "
            "size, which could fill the memory or the disk. If you expect that, unpack it yourself."
        )
