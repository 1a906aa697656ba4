import re
from xml.etree import ElementTree

from matplotlib.figure import Figure

from lossproof.figures import style
from lossproof.figures.svg import inline_svg
from lossproof.report.rendering import render


def draw(label, name="one"):
    with style.page_style():
        figure = Figure(figsize=(3, 2))
        axes = figure.subplots()
        axes.plot([0, 1], [0, 1], "o-")
        axes.set_xlabel(label)
        return inline_svg(figure, name=name, description=label)


def test_the_base_page_and_a_figure_name_no_address():
    assert "//" not in render("base.html") + draw("x")


def test_the_figures_colours_are_those_of_the_style_sheet():
    page = render("base.html")
    for name in ("ink", "muted", "rule", "blue", "red", "green", "amber"):
        assert f"--{name}: {getattr(style, name.upper())};" in page
    assert "var(--blue)" in draw("x")


def test_markup_and_dollars_in_a_label_stay_text():
    label = '</svg><script>"$\\nothing$'
    svg = ElementTree.fromstring(draw(label))
    assert label in [text.text for text in svg.iter("text")]
    assert svg.get("aria-label") == label


def test_two_figures_share_no_id_and_their_references_resolve():
    one, two = draw("x", "one"), draw("x", "two")
    ids = [set(re.findall(r' id="([^"]+)"', svg)) for svg in (one, two)]
    references = set(re.findall(r'(?:href="|url\()#([^")]+)', one))
    assert not ids[0] & ids[1]
    assert references and references <= ids[0]


def test_a_figure_is_reproducible():
    assert draw("x") == draw("x")
