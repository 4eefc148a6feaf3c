"""Users' words and numbers as text that Plotly shows unchanged."""

import textwrap
from collections.abc import Iterable
from typing import Any

LINE_LENGTH = 56  # what a phone shows of a note

# Plotly reads tags, entities, $TeX$ and %{fields}. It decodes numeric entities after all of them.
_ENTITIES = {ord(sign): f"&#{ord(sign)};" for sign in "&<>$%"}


def shorten(value: Any, most: int = 40) -> str:
    """One printable line. A long one loses its middle, since names often differ at the end."""
    text = str(value)
    if len(text) > most:
        tail = (most - 1) // 3
        text = f"{text[: most - 1 - tail]}…{text[len(text) - tail :]}"
    return "".join(sign if sign.isprintable() else " " for sign in text)


def literal(value: Any, most: int = 40) -> str:
    """A name or label, short and with no markup left in it.

    >>> literal("<b>US$</b>")
    '&#60;b&#62;US&#36;&#60;/b&#62;'
    """
    return shorten(value, most).translate(_ENTITIES)


def literal_3d(value: Any) -> str:
    """A 3-D axis reads a few tags but no entities, so a space of no width breaks the tags."""
    return shorten(value, 24).replace("<", "<\u200b")


def paragraph(notes: Iterable[str]) -> str:
    """Each note on lines of its own, since Plotly wraps no text."""
    lines = (line for note in notes for line in textwrap.wrap(note, LINE_LENGTH))
    # With no break at all, Plotly would set a subtitle lower.
    return "".join(f"{literal(line, LINE_LENGTH)}<br>" for line in lines)


def number(value: float) -> str:
    """Four digits, and no exponent for everyday sizes.

    >>> number(0.123456), number(181234.5), number(float("nan"))
    ('0.1235', '181,234', 'undefined')
    """
    if value != value:
        return "undefined"
    return f"{value:,.0f}" if 1e3 <= abs(value) < 1e9 else f"{value:.4g}"


def parameter(name: str) -> str:
    """A parameter's name without its pipeline's prefix."""
    return name.rpartition("__")[2]


def setting(value: Any) -> str:
    """A parameter's value."""
    return f"{value:.4g}" if isinstance(value, float) else shorten(value)


def hover(*fields: tuple[str, str], title: str | None = None) -> str:
    """A hover template with a line for each (label, Plotly field such as "x:.3f")."""
    lines = [] if title is None else [literal(title)]
    lines += [f"{literal(label)}: %{{{field}}}" for label, field in fields]
    return "<br>".join(lines) + "<extra></extra>"
