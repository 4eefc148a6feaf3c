"""Parts as a training loop needs them: counted, sampled, and shuffled across the whole file.

To shuffle, each part's rows are dealt at random onto small *cards* in a temporary file. An epoch
reads the cards in an order of which every stretch comes evenly from the whole file, a *window* at
a time. So rows that were sorted, by label or by anything else, are mixed in every window.
"""

import pickle
import threading
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import IO, Any, NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array, issparse

from keenfit.compute.progress import progress
from keenfit.compute.rows.blocks import Block, end_to_end
from keenfit.compute.rows.parts import LocalParts, Parts
from keenfit.compute.rows.spill import disk_errors
from keenfit.compute.threads import ordered_map, spans, thread_count
from keenfit.evaluate.inputs import require_weight

WINDOW = 2**23  # bytes
_CARDS = 256  # in a window
_LEAST_SAMPLE = 500  # rows
_WHOLE_PART = 2**62  # rows
_GOLDEN = (5**0.5 - 1) / 2  # its multiples, modulo 1, spread more evenly than any other's


class Stock(NamedTuple):
    """Of the rows that have weight."""

    rows: int
    weight: float
    entries: int  # stored in X
    size: int  # bytes
    sparse: bool

    @classmethod
    def of(cls, block: Block) -> Self:
        X: Any = block.X
        rows, sparse = X.shape[0], issparse(X)
        size = X.size * (X.dtype.itemsize + 4 * sparse) + 8 * (np.size(block.y) + rows)
        weight = rows if block.weights is None else block.weights.sum()
        return cls(rows, float(weight), X.size, size, sparse)

    def merge(self, later: Stock) -> Stock:
        sums: Any = (mine + theirs for mine, theirs in zip(self[:-1], later[:-1], strict=True))
        return Stock._make((*sums, self.sparse or later.sparse))

    def rows_in(self, size: int) -> int:
        return max(size * self.rows // self.size, 1)


@dataclass(frozen=True)
class Supply:
    """Checked parts whose rows all have weight, with numbers for y. All are sparse, or none."""

    parts: Parts
    stock: Stock

    @classmethod
    def of(cls, checked: Parts, trusted: Parts) -> Supply:
        """One pass over the `checked` parts. Later ones read the same rows, `trusted`."""
        stock = checked.map_merge(_stock_with_weight, _WHOLE_PART)
        require_weight(stock.weight)
        return cls(trusted.changed(partial(_with_weight, stock.sparse)), stock)

    def __len__(self) -> int:
        return self.stock.rows

    @property
    def sample_size(self) -> int:
        """The most rows that are kept in memory for any one purpose."""
        return max(self.stock.rows_in(2 * WINDOW), _LEAST_SAMPLE)

    @property
    def small(self) -> bool:
        return len(self) <= self.sample_size

    def sample(self) -> Block:
        """Rows from all over the file: every row, if they are few."""
        share = min(self.sample_size / len(self), 1.0)
        numbers = range(len(self.parts))
        return end_to_end([*self.parts.each(partial(_sampled, share), numbers)])

    def dealt(
        self,
        file: IO[bytes],
        rng: np.random.Generator,
        shuffles: bool,
        held_out: int,
        n_jobs: int | None,
    ) -> tuple[Deck, Block | None]:
        """All but `held_out` random rows, written to `file`; and those rows, if there are any."""
        cards, kept, seen, weight = _Cards(file), [], 0, 0.0
        size = self.stock.rows_in(WINDOW // _CARDS)
        with progress("Shuffling", len(self.parts)) as advance, disk_errors():
            for part in map(self.parts.load, range(len(self.parts))):
                rows = part.X.shape[0]
                count = (seen + rows) * held_out // len(self) - seen * held_out // len(self)
                order = rng.permutation(rows) if shuffles or count else np.arange(rows)
                if count:
                    kept.append(_taken(part, order[:count]))
                order, seen = order[count:] if shuffles else np.sort(order[count:]), seen + rows
                weight += len(order) if part.weights is None else part.weights[order].sum()
                for span in spans(len(order), size):
                    cards.add(_taken(part, order[span]))
                advance(1)
            file.flush()
        left = 1 - held_out / len(self)
        entries, room = round(self.stock.entries * left), max(round(self.stock.size * left), 1)
        stock = Stock(len(self) - held_out, float(weight), entries, room, self.stock.sparse)
        loaders = cards.loaders(cards.mixed(0.0), stock.rows_in(WINDOW))
        parts = LocalParts(loaders, self.parts.n_columns, n_jobs=_readers(n_jobs))
        return Deck(parts, stock, cards), end_to_end(kept) if kept else None


@dataclass(frozen=True)
class Deck(Supply):
    """A supply on cards. Its `parts` are windows."""

    cards: _Cards

    def sample(self) -> Block:
        return self.cards.loaders(self.cards.mixed(0.0), self.sample_size)[0]()

    def windows(
        self, batch: int, rng: np.random.Generator | None, n_jobs: int | None
    ) -> Iterator[Block]:
        """An epoch, in whole batches but for the last. Without `rng`, in the order of dealing."""
        order = np.arange(len(self.cards.rows)) if rng is None else self.cards.mixed(rng.random())
        loaders = self.cards.loaders(order, batch * max(self.stock.rows_in(WINDOW) // batch, 1))
        return ordered_map(lambda load: load(), loaders, _readers(n_jobs))


@dataclass
class _Cards:
    file: IO[bytes]  # with no name, so only this process can have written what it unpickles
    rows: array[int] = field(default_factory=lambda: array("q"))
    starts: array[int] = field(default_factory=lambda: array("q", [0]))
    lock: threading.Lock = field(default_factory=threading.Lock)

    def add(self, card: Block) -> None:
        self.rows.append(card.X.shape[0])
        self.starts.append(self.starts[-1] + self.file.write(pickle.dumps(tuple(card), 5)))

    def mixed(self, offset: float) -> np.ndarray:
        return np.argsort((np.arange(len(self.rows)) * _GOLDEN + offset) % 1)

    def loaders(self, order: np.ndarray, rows: int) -> list[partial[Block]]:
        """For each `rows` rows of the cards, laid end to end in this order."""
        ends = np.cumsum(np.take(self.rows, order))
        return [partial(self._window, order, ends, span) for span in spans(int(ends[-1]), rows)]

    def _window(self, order: np.ndarray, ends: np.ndarray, span: slice) -> Block:
        first, last = ends.searchsorted([span.start, span.stop - 1], "right")
        cards = [*map(self._card, order[first : last + 1])]
        cards[-1] = _taken(cards[-1], slice(self.rows[order[last]] - (ends[last] - span.stop)))
        cards[0] = _taken(
            cards[0], slice(self.rows[order[first]] - (ends[first] - span.start), None)
        )
        return end_to_end(cards)

    def _card(self, number: int) -> Block:
        with self.lock:
            self.file.seek(self.starts[number])
            written = self.file.read(self.starts[number + 1] - self.starts[number])
        return Block(*pickle.loads(written))


def _readers(n_jobs: int | None) -> int:
    return min(thread_count(n_jobs), 2)  # more would only hold memory


def _stock_with_weight(block: Block) -> Stock:
    return Stock.of(_with_weight(False, block))


def _with_weight(sparse: bool, part: Block) -> Block:
    if sparse and not issparse(part.X):
        part = part._replace(X=csr_array(part.X, dtype=np.float64))
    if part.weights is None or part.weights.all():
        return part
    return _taken(part, np.flatnonzero(part.weights))


def _sampled(share: float, part: Block, number: int) -> Block:
    """A row from each 1 / `share` in turn, placed by luck, since rows often come in cycles."""
    rows = part.X.shape[0]
    count = int(np.ceil(rows * share))
    luck = np.random.default_rng(number).random(count) * (share < 1)
    places = ((np.arange(count) + luck) / share).astype(np.intp)
    return _taken(part, places[places < rows])


def _taken(block: Block, rows: np.ndarray | slice) -> Block:
    X, y, weights = block
    taken = X[rows] if issparse(X) else np.ascontiguousarray(X[rows])
    return Block(taken, y[rows], None if weights is None else weights[rows])
