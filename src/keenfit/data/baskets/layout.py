"""How a file of baskets is laid out, judged from its first records."""

import re
from dataclasses import dataclass, replace
from itertools import islice

from keenfit.data.baskets.columns import are_places, order_and_item, order_column
from keenfit.data.columns.cells import MISSING_TEXT, is_number
from keenfit.data.text.delimiter import stated_delimiter
from keenfit.data.text.records import SPACES, Record, Text, usual_width
from keenfit.errors import InputError

ONE_HOT_CELLS = {
    **dict.fromkeys(["1", "1.0", "true", "t", "yes", "y", "x"], True),
    **dict.fromkeys(["0", "0.0", "false", "f", "no", "n"], False),
    **dict.fromkeys(map(str.lower, MISSING_TEXT), False),
}
REMARK = r"^(#\s|#$|```)"

_FORMS = (None, "lines", "long", "one-hot")
_TITLE_LINES = 10
_DELIMITER_LINES = 2000
_BASKET_NUMBER = re.compile(r"(t|tid)?\d+", re.IGNORECASE)
_TABLE_ROWS = 10  # fewer do not show that a header's words never come again


@dataclass(frozen=True)
class BasketLayout:
    form: str
    body: Text  # skips to the first basket
    delimiter: str
    names: tuple[str, ...] = ()  # of a table's columns
    order: int | None = None  # the column that numbers the baskets
    item: int | None = None

    @property
    def needed(self) -> int:
        """The cells that a table's row may not leave out."""
        return len(self.names) if self.item is None else max(self.order or 0, self.item) + 1

    def describe(self) -> str:
        if self.order is not None and self.item is not None:
            return f"{self.names[self.item]!r} grouped by {self.names[self.order]!r}"
        return "a column for each item" if self.form == "one-hot" else "a basket on each line"


def find_basket_layout(
    text: Text,
    form: str | None,
    columns: tuple[str, str] | None,
    header: bool | None,
    delimiter: str | None,
) -> BasketLayout:
    """Work out whatever is given as None."""
    if form not in _FORMS:
        raise InputError(f"--form must be lines, long or one-hot, not {form!r}.")
    if columns is not None and (len(columns) != 2 or form not in (None, "long")):
        raise InputError("--columns takes the order and the item of a long table: two names.")
    delimiter, text = stated_delimiter(text, delimiter)
    delimiter = delimiter or _commonest_delimiter(text)
    sample = [row for row in text.sample(delimiter) if not re.match(REMARK, row.cells[0])]
    lines = BasketLayout("lines", text, delimiter)
    if not sample:
        return lines
    if header is not False or columns:
        for place, row in enumerate(sample[:_TITLE_LINES]):
            headed = replace(lines, body=replace(text, skip=row.last_line), names=tuple(row.cells))
            if found := _by_header(headed, sample[place + 1 :], form, columns):
                return found
            if row.filled >= max(2, usual_width(sample)):  # a title would be narrower
                break
    if titles := _titles(sample):
        text, sample = replace(text, skip=sample[titles].line - 1), sample[titles:]
        lines = replace(lines, body=text)
    first = sample[0]
    if not header and not columns and form in (None, "one-hot") and _is_matrix(sample):
        return replace(lines, form="one-hot", names=tuple(map(str, range(len(first.cells)))))
    if columns or form == "one-hot":
        wanted = f"the columns {columns[0]!r} and {columns[1]!r}" if columns else "the items"
        raise InputError(
            f"{text.path} has no header that names {wanted}. It starts with {first.show()}."
        )
    if header is None and form != "lines":
        header = _stands_out(first, sample[1:]) or _heads_categories(first, sample[1:])
    if header:
        lines, sample = replace(lines, body=replace(text, skip=first.last_line)), sample[1:]
    if form is None and header and _may_be_counts(first, sample):
        raise InputError(
            f"{text.path}: the columns {first.show()} may count two items, or be an order and its "
            "item. Give --form one-hot or --form long, or --form lines if each line is a basket."
        )
    if form == "long" or (form is None and _is_long(text, sample)):
        if first.extent != 2:
            raise InputError(
                f"{text.path} starts with {first.show()}, not with an order and an item. Name "
                "those two with --columns ORDER,ITEM."
            )
        names = tuple(first.cells) if header else ("column 1", "column 2")
        return replace(lines, form="long", names=names, order=0, item=1)
    if form is None and header and _is_table(first, sample):
        raise InputError(
            f"{text.path} looks like a table, with the header {first.show()}. Name its order and "
            "item with --columns ORDER,ITEM, or give --form lines if each line is a basket, or "
            "--form one-hot if each column counts an item."
        )
    if form is None and _is_table(first, sample) and _runs_of_orders(sample):
        raise InputError(
            f"{text.path} starts with {first.show()}, like a long table with no header. Add one "
            "that names the order and the item, or give --form lines if each line is a basket."
        )
    return replace(lines, order=0) if form is None and _are_numbered(sample) else lines


def _commonest_delimiter(text: Text) -> str:
    """Items may hold spaces, so spaces part them only where nothing else does."""
    start = [re.sub(rb'"[^"]*"', b"", line) for _, line in islice(text.lines(), _DELIMITER_LINES)]
    start = [line.strip() for line in start if not line.startswith(b"# ")]
    lines = {mark: sum(mark.encode() in line for line in start) for mark in "\t;,|"}
    commonest = max(lines, key=lines.__getitem__)
    spaced_numbers = sum(b" " in line and b"".join(line.split()).isdigit() for line in start)
    return commonest if lines[commonest] > spaced_numbers else SPACES


def _by_header(
    layout: BasketLayout, rows: list[Record], form: str | None, columns: tuple[str, str] | None
) -> BasketLayout | None:
    """The layout that `layout.names` announce, if they are a header."""
    names = layout.names
    if columns:
        folded = [name.casefold() for name in names]
        if not all(column.strip().casefold() in folded for column in columns):
            return None
        order, item = (folded.index(column.strip().casefold()) for column in columns)
        return replace(layout, form="long", order=order, item=item)
    numbered = 0 if not names[0] or names[0] == "Item(s)" else order_column(names)
    pair = order_and_item(names)
    label = 0 if numbered is None and not pair and _are_labelled(rows) else numbered
    if form in (None, "one-hot") and _is_one_hot(names, rows, label, insist=form is not None):
        return replace(layout, form="one-hot", order=label)
    ragged = len(names) == 2 and sum(row.extent > 2 for row in rows) > len(rows) / 10
    if pair and (form == "long" or (form is None and not ragged)):
        return replace(layout, form="long", order=pair[0], item=pair[1])
    rest = names[numbered == 0 :]
    if form in (None, "lines") and are_places(rest) and _has_words(rest, rows, numbered == 0):
        # "item1,item2" is a basket, not a header, if such items come again.
        words = {cell for row in rows for cell in row.cells[numbered == 0 :] if not is_number(cell)}
        again = any(word in rest or are_places([word]) for word in words - {""})
        return None if again else replace(layout, order=0 if numbered == 0 and rest else None)
    return None


def _has_words(names: tuple[str, ...], rows: list[Record], skip: int) -> bool:
    """Numbers are a header only over words."""
    cells = (cell for row in rows for cell in row.cells[skip:] if cell)
    return not any(map(is_number, names)) or (bool(rows) and not any(map(is_number, cells)))


def _are_labelled(rows: list[Record]) -> bool:
    """Whether most rows start with a name or a date of their own, beside several cells."""
    firsts = {row.cells[0].lower() for row in rows if row.filled > 1 and len(row.cells) > 2}
    counts = any(first in ONE_HOT_CELLS or is_number(first) for first in firsts)
    return len(firsts) > len(rows) / 2 and not counts


def _is_matrix(rows: list[Record]) -> bool:
    cells = {cell.lower() for row in rows for cell in row.cells}
    return _is_table(rows[0], rows) and cells <= {"0", "1", "0.0", "1.0", "true", "false"}


def _is_one_hot(names: tuple[str, ...], rows: list[Record], skip: int | None, insist: bool) -> bool:
    if not rows or any(len(row.cells) != len(names) for row in rows[:2]):
        return False
    cells = {cell.lower() for row in rows for i, cell in enumerate(row.cells) if i != skip}
    named = not any(name.lower() in ONE_HOT_CELLS for name in names if len(name) > 1)
    distinct = len(set(names)) == len(names) > 1 + (skip is not None)
    letters = {"x", "y", "n", "t", "f"}  # these are ticks only if they are no items
    ticks = cells <= ONE_HOT_CELLS.keys() and not cells & letters & {n.lower() for n in names}
    small = {*names} <= {"0", "1", "2"} and not cells & {"true", "false"}  # may be items
    return insist or (named and distinct and ticks and not small)


def _titles(rows: list[Record]) -> int:
    """How many rows at the top are lone phrases, set off by the only gap between many rows."""
    gaps = [i for i in range(1, len(rows)) if rows[i].line > rows[i - 1].last_line + 1]
    if len(gaps) != 1 or gaps[0] > min(3, len(rows) // 10):
        return 0
    items = {cell for row in rows[gaps[0] :] for cell in row.cells}
    lone = all(row.filled == 1 and row.cells[0] not in items for row in rows[: gaps[0]])
    return gaps[0] if lone and not is_number(rows[0].cells[0]) else 0


def _stands_out(first: Record, rows: list[Record]) -> bool:
    """Whether a line of words stands over rows that all have a digit in one of its columns."""
    if len(rows) < 2 or any(map(is_number, first.cells)):
        return False
    return any(
        not _has_digit(name) and all(_has_digit("".join(row.cells[i : i + 1])) for row in rows)
        for i, name in enumerate(first.cells)
    )


def _heads_categories(first: Record, rows: list[Record]) -> bool:
    """Whether words that never come again stand over full columns of a few values each."""
    if len(rows) < _TABLE_ROWS or not _is_table(first, rows) or any(map(is_number, first.cells)):
        return False
    columns = [set(column) for column in zip(*(row.cells for row in rows), strict=True)]
    few = all(len(column) <= len(rows) / 3 for column in columns)
    return few and first.filled == len(columns) and not set(first.cells) & set().union(*columns)


def _runs_of_orders(rows: list[Record]) -> bool:
    """Whether numbers that repeat stand beside words."""
    orders, items = ({row.cells[place] for row in rows} for place in (0, 1))
    return (
        len(orders) < len(rows) and all(map(is_number, orders)) and not any(map(is_number, items))
    )


def _are_numbered(rows: list[Record]) -> bool:
    """Whether each line starts with a number of its own, such as 17 or T17, and has no other."""
    firsts = {row.cells[0] for row in rows}
    others = {cell for row in rows for cell in row.cells[1:] if cell}
    own = len(firsts) == len(rows) > 2 and all(map(_BASKET_NUMBER.fullmatch, firsts))
    return own and bool(others) and not any(map(_BASKET_NUMBER.fullmatch, others))


def _may_be_counts(names: Record, rows: list[Record]) -> bool:
    are_pairs = all(len(row.cells) == 2 for row in [names, *rows])
    return are_pairs and bool(rows) and all(is_number(cell) for row in rows for cell in row.cells)


def _is_table(first: Record, rows: list[Record]) -> bool:
    return len(first.cells) > 2 and all(len(row.cells) == len(first.cells) for row in rows)


def _is_long(text: Text, rows: list[Record]) -> bool:
    """Rows of two cells are long if numbers that repeat stand beside words."""
    if not rows or any(len(row.cells) != 2 for row in rows):
        return False
    orders, items = ({row.cells[place] for row in rows} for place in (0, 1))
    coded = all(map(_has_digit, orders))
    if coded and not all(map(_has_digit, items)) and not orders & items:
        return True
    if len(orders) == len(rows) or not (coded or (len(rows) >= 20 and not orders & items)):
        return False
    raise InputError(
        f"{text.path}, line {rows[0].line}: {rows[0].show()} may be an order and its item, or a "
        "basket of two items. Give --form long or --form lines."
    )


def _has_digit(cell: str) -> bool:
    return any(map(str.isdigit, cell))
