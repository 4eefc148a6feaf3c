"""One label that was typed in several ways: `Setosa`, `setosa`, `Setosa.`"""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Mapping, Sequence

import numpy as np

_SHORTEST = 3  # in labels such as a and A, or Co and CO, the case is the meaning
_PLAIN = re.compile(r"[-+]?[0-9]{1,15}(?:\.[0-9]*)?")
_FLAGS = {"true": True, "yes": True, "y": True, "1.0": True}
_FLAGS |= {"false": False, "no": False, "n": False, "0.0": False}
_STRAY = 0.25  # of the usual spelling's rows: a more common one is taken to be meant


def stray_spellings(labels: np.ndarray) -> dict[str, str]:
    """Each rare way of typing a label, with the usual way.

    >>> stray_spellings(np.array(["yes"] * 4 + ["Yes.", "a", "A"], object))
    {'Yes.': 'yes'}
    """
    if labels.dtype != object:
        return {}
    counts = Counter(labels.tolist())
    usual: dict[str, str] = {}
    strays = {}
    for label, rows in counts.most_common():
        first = usual.setdefault(_essence(label), label)
        looks_the_same = unicodedata.normalize("NFC", label) == unicodedata.normalize("NFC", first)
        if first != label and (looks_the_same or rows <= _STRAY * counts[first]):
            strays[label] = first
    return strays


def known_spellings(labels: np.ndarray, classes: np.ndarray) -> dict[str, str]:
    """Each label that is not one of `classes`, but is another way of typing exactly one."""
    known = classes.tolist()
    uses = Counter(map(_essence, known))
    by_essence = {_essence(name): name for name in known}
    others = set(labels.tolist()).difference(known)
    return {label: by_essence[_essence(label)] for label in others if uses[_essence(label)] == 1}


def respelt(labels: np.ndarray, spellings: dict[str, str]) -> np.ndarray:
    if not spellings:
        return labels
    return np.array([spellings.get(label, label) for label in labels.tolist()], object)


def usual_spellings(counts: Mapping[str, int]) -> dict[str, str]:
    """The usual spelling of each of an input's labels, from how many rows each has.

    >>> usual_spellings({"no": 3, "No": 4, "a": 5, "A": 5})
    {'A': 'A', 'a': 'a', 'No': 'No', 'no': 'No'}
    """
    usual: dict[str, str] = {}
    spellings = {}
    for label in sorted(counts, key=lambda label: (-counts[label], label)):
        first = usual.setdefault(_folded(label), label)
        is_meant = len(label) == 1 and counts[label] > _STRAY * counts[first]
        spellings[label] = label if is_meant else first
    return spellings


def level_finder(levels: Sequence[str]) -> Callable[[str], int | None]:
    """A function that gives a label's index among the levels, however it is typed, or None.

    >>> find = level_finder(["007", "New York"])
    >>> find("new  york"), find("7"), find("Boston")
    (1, 0, None)
    """
    exact = {level: index for index, level in enumerate(levels)}
    loose = {_as_read(level): index for level, index in reversed(exact.items())}
    if len(levels) == 2 and {_FLAGS.get(key) for key in loose} == {False, True}:
        places = {_FLAGS[key]: index for key, index in loose.items()}
        loose = {word: places[flag] for word, flag in _FLAGS.items()}
    return lambda label: exact[label] if label in exact else loose.get(_as_read(label))


def _as_read(label: str) -> str:
    """A file in which a category holds only numbers is read as numbers, and loses their zeros."""
    return repr(float(label)) if _PLAIN.fullmatch(label) else _folded(label)


def _folded(label: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", label).split()).removesuffix(".").casefold()


def _essence(label: str) -> str:
    text = " ".join(unicodedata.normalize("NFKC", label).split()).removesuffix(".")
    return text.casefold() if len(text) >= _SHORTEST else text
