"""The look of every figure."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import wraps
from typing import Any, ParamSpec

from matplotlib import style
from matplotlib.figure import Figure

Arguments = ParamSpec("Arguments")

# The light theme's colours. On a page each becomes the variable of style.css that it is named for.
INK, MUTED, RULE = "#22211f", "#67635b", "#dcd7cc"
BLUE, RED, GREEN, AMBER = "#2a5d9c", "#b0302a", "#24703f", "#8a5c00"
VARIABLES = {
    INK: "ink",
    MUTED: "muted",
    RULE: "rule",
    BLUE: "blue",
    RED: "red",
    GREEN: "green",
    AMBER: "amber",
}

SHADE: dict[str, Any] = {"color": RULE, "alpha": 0.5, "linewidth": 0, "zorder": 0}
_STYLE = {
    "axes.edgecolor": MUTED,
    "axes.labelcolor": INK,
    "axes.prop_cycle": f"cycler('color', {[BLUE, RED, GREEN, AMBER]})",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "figure.constrained_layout.use": True,
    "figure.dpi": 110,
    "font.family": "sans-serif",
    "font.size": 10,
    "grid.color": RULE,
    "legend.fontsize": 9,
    "legend.frameon": False,
    "legend.handlelength": 1.4,
    "legend.handletextpad": 0.5,
    "svg.fonttype": "none",
    "svg.hashsalt": "lossproof",  # the same figure gives the same bytes
    "text.color": INK,
    "text.parse_math": False,  # a dollar sign in a user's column name stays one
    "xtick.color": MUTED,
    "xtick.labelsize": 9,
    "ytick.color": MUTED,
    "ytick.labelsize": 9,
}


def page_style() -> AbstractContextManager[None]:
    """Draw and save inside this to get the pages' look, whatever the user's matplotlibrc says."""
    return style.context(["default", _STYLE])


def styled(draw: Callable[Arguments, Figure]) -> Callable[Arguments, Figure]:
    """Make `draw` use the pages' look, and leave Matplotlib's settings as they were."""

    @wraps(draw)
    def in_style(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Figure:
        with page_style():
            return draw(*args, **kwargs)

    return in_style
