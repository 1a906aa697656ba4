"""The look that the figures share. It is set on each figure, never in Matplotlib's settings."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

# From the Okabe-Ito palette, which colour-blind readers can tell apart.
BLUE, ORANGE = "#0072b2", "#d55e00"
INK, GREY, WASH = "#222222", "#888888", "#e8eef3"


def blank(width: float, height: float) -> Figure:
    return Figure(figsize=(width, height), dpi=110, layout="constrained", facecolor="white")


def dress(axes: Axes, title: str) -> None:
    axes.set_title(title, loc="left", fontsize=11)
    axes.spines[["top", "right"]].set_visible(False)
    axes.tick_params(labelsize=9)


def legend(axes: Axes, where: str, *, columns: int = 1) -> None:
    axes.legend(loc=where, ncols=columns, fontsize=9, frameon=False)  # type: ignore[call-overload]
