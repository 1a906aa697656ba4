"""Matplotlib figures as inline SVG that follows the page's light or dark colours.

with page_style():
    figure = Figure(figsize=(4, 3))
    figure.subplots().plot(x, y, color=BLUE)
    svg = inline_svg(figure, name="loss", description="The loss against its floor")
"""

import io
import re
from xml.etree import ElementTree

from markupsafe import Markup
from matplotlib.figure import Figure

from lossproof.figures.style import VARIABLES, page_style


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
        value = re.sub("|".join(VARIABLES), lambda hit: f"var(--{VARIABLES[hit[0]]})", value)
    return value.replace("url(#", f"url(#{prefix}-")
