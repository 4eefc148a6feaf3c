"""The one look of every figure. Its colours are Okabe and Ito's, made for colour-blind readers."""

from typing import Any

BLUE, ORANGE, GREEN, RED = "#0072b2", "#e69f00", "#009e73", "#d55e00"
PALETTE = (BLUE, ORANGE, GREEN, RED, "#cc79a7", "#56b4e9", "#333333", "#b8a800")
INK, MUTED, FAINT, GRID = "#1f2933", "#52606d", "#9aa5b1", "#e8ebee"
_DASHES = ("solid", "dash", "dot", "dashdot")
_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "x", "triangle-down", "cross")
MOST_LINES = len(PALETTE) * len(_DASHES)
UNIT_RANGE = (-0.02, 1.02)

_AXIS = {
    "gridcolor": GRID,
    "linecolor": FAINT,
    "zeroline": False,
    "automargin": True,
    "exponentformat": "power",
    "minexponent": 4,
    "title": {"standoff": 8, "font": {"size": 13}},
}
_SCENE_AXIS = {
    "gridcolor": "#d5dae0",
    "zeroline": False,
    "showspikes": False,
    "nticks": 5,
    "tickfont": {"size": 11, "color": MUTED},
}

TEMPLATE = {
    "layout": {
        "font": {"family": "Helvetica, Arial, sans-serif", "size": 12, "color": INK},
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "colorway": PALETTE,
        "title": {
            "font": {"size": 16},
            "subtitle": {"font": {"size": 12, "color": MUTED}},
            "x": 0,
            "y": 1,
            "yanchor": "top",
            "pad": {"l": 10, "t": 12},
        },
        "legend": {"orientation": "h", "x": 0, "y": 0, "yref": "container", "yanchor": "bottom"},
        "hoverlabel": {"bgcolor": "white", "bordercolor": FAINT, "font": {"color": INK}},
        "modebar": {"orientation": "v", "bgcolor": "white", "color": FAINT, "activecolor": INK},
        "xaxis": _AXIS,
        "yaxis": _AXIS,
        "scene": {"xaxis": _SCENE_AXIS, "yaxis": _SCENE_AXIS, "zaxis": _SCENE_AXIS},
    }
}


def colour(index: int) -> str:
    return PALETTE[index % len(PALETTE)]


def dash(index: int) -> str:
    """The line style that tells apart the lines which share a colour."""
    return _DASHES[index // len(PALETTE) % len(_DASHES)]


def symbol(index: int) -> str:
    return _SYMBOLS[index % len(_SYMBOLS)]


def legend_height(entries: int) -> int:
    """The pixels that a legend takes on a phone, at two entries a line."""
    return 0 if entries == 1 else 10 * entries + 10


def tint(colour: str, strength: float) -> str:
    """The colour mixed with white."""
    red, green, blue = (round(255 - strength * (255 - part)) for part in bytes.fromhex(colour[1:]))
    return f"rgb({red},{green},{blue})"


def translucent(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def dots(count: int, colour: str = BLUE) -> dict[str, Any]:
    """A marker that shrinks and fades as the points crowd."""
    size, opacity = (8, 0.85) if count <= 100 else (6, 0.6) if count <= 1000 else (4, 0.4)
    return {"size": size, "opacity": opacity, "color": colour}
