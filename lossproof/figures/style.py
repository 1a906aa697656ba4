"""What these figures add to the pages' look."""

from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec

from matplotlib import rc_context
from matplotlib.figure import Figure

from lossproof.report.pages.figures import RULE, page_style

Arguments = ParamSpec("Arguments")

SHADE: dict[str, Any] = {"color": RULE, "alpha": 0.5, "linewidth": 0, "zorder": 0}
_STYLE: Any = {
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "figure.dpi": 110,
    "legend.fontsize": 9,
    "legend.handlelength": 1.4,
    "legend.handletextpad": 0.5,
    "xtick.labelsize": 9,
    "ytick.labelsize": 9,
}


def styled(draw: Callable[Arguments, Figure]) -> Callable[Arguments, Figure]:
    """Make `draw` use the pages' look, and leave Matplotlib's settings as they were."""

    @wraps(draw)
    def in_style(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Figure:
        with page_style(), rc_context(_STYLE):
            return draw(*args, **kwargs)

    return in_style
