"""One class that was typed in several ways: `Setosa`, `setosa`, `Setosa.`"""

import unicodedata
from collections import Counter

import numpy as np

_SHORTEST = 3  # in labels such as a and A, or Co and CO, the case is the meaning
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


def _essence(label: str) -> str:
    text = " ".join(unicodedata.normalize("NFKC", label).split()).removesuffix(".")
    return text.casefold() if len(text) >= _SHORTEST else text
