"""Matplotlib figures as inline SVG that follows the page's light or dark colours.

with page_style():
    figure = Figure(figsize=(4, 3))
    figure.subplots().plot(x, y, color=BLUE)
    svg = inline_svg(figure, name="loss", description="The loss against its floor")
"""

import io
import re
from contextlib import AbstractContextManager
from xml.etree import ElementTree

from markupsafe import Markup
from matplotlib import style
from matplotlib.figure import Figure

# The light theme's colours. On a page each becomes the variable of style.css that it is named for.
INK, MUTED, RULE = "#22211f", "#67635b", "#dcd7cc"
BLUE, RED, GREEN, AMBER = "#2a5d9c", "#b0302a", "#24703f", "#8a5c00"
_VARIABLES = {
    INK: "ink",
    MUTED: "muted",
    RULE: "rule",
    BLUE: "blue",
    RED: "red",
    GREEN: "green",
    AMBER: "amber",
}

_STYLE = {
    "axes.edgecolor": MUTED,
    "axes.labelcolor": INK,
    "axes.prop_cycle": f"cycler('color', {[BLUE, RED, GREEN, AMBER]})",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "figure.constrained_layout.use": True,
    "font.family": "sans-serif",
    "font.size": 10,
    "grid.color": RULE,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "lossproof",  # the same figure gives the same bytes
    "text.color": INK,
    "text.parse_math": False,  # a dollar sign in a user's column name stays one
    "xtick.color": MUTED,
    "ytick.color": MUTED,
}


def page_style() -> AbstractContextManager[None]:
    """Draw and save inside this to get the pages' look, whatever the user's matplotlibrc says."""
    return style.context(["default", _STYLE])


def inline_svg(figure: Figure, *, name: str, description: str) -> Markup:
    """Return an `<svg>` element. `name` prefixes its ids, so it must be unique on the page."""
    saved = io.BytesIO()
    with page_style():
        figure.savefig(saved, format="svg", transparent=True, dpi=160)
    svg = ElementTree.fromstring(saved.getvalue())
    for metadata in svg.findall("{*}metadata"):
        svg.remove(metadata)
    for element in svg.iter():
        # HTML needs no namespaces, and would not understand ElementTree's prefixes for them.
        element.tag = _local(element.tag)
        element.attrib = {
            _local(key): _for_page(_local(key), value, name) for key, value in element.items()
        }
    del svg.attrib["width"], svg.attrib["height"]
    svg.attrib.update({"role": "img", "aria-label": description})
    return Markup(ElementTree.tostring(svg, encoding="unicode"))


def _local(name: str) -> str:
    return name.rpartition("}")[2]


def _for_page(attribute: str, value: str, prefix: str) -> str:
    if attribute == "id":
        return f"{prefix}-{value}"
    if attribute == "href" and value.startswith("#"):
        return f"#{prefix}-{value[1:]}"
    if attribute == "style":
        value = re.sub("|".join(_VARIABLES), lambda hit: f"var(--{_VARIABLES[hit[0]]})", value)
    return value.replace("url(#", f"url(#{prefix}-")
