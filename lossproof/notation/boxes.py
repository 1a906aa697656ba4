"""Pieces of a formula, each held as text, LaTeX and MathML, so that the three cannot disagree.

A user's text enters through `letter`, `word`, `number` and `text`, which escape it.
"""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable, Iterator
from enum import IntEnum, auto
from html import escape
from itertools import pairwise
from typing import NamedTuple

from lossproof.notation import tex

UNBROKEN = 14  # em; a part that fits on a phone's line is never split
_KNOWN = ("log", "exp", "sin", "cos", "tan", "arctan", "sinh", "cosh", "tanh")  # to LaTeX
ACCENTS = {  # each combining mark, as LaTeX's command and as a sign that stands by itself
    "\u0302": ("hat", "ˆ"),
    "\u0303": ("tilde", "˜"),
    "\u0304": ("bar", "¯"),
    "\u0305": ("bar", "¯"),
    "\u0307": ("dot", "˙"),
}
_SUBSCRIPTS = str.maketrans("0123456789+-ijklmn", "₀₁₂₃₄₅₆₇₈₉₊₋ᵢⱼₖₗₘₙ")
_SUPERSCRIPTS = str.maketrans("0123456789-⊤", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻ᵀ")
_WIDEST_CASES = 18  # em; past this, a narrow page's style sheet may put each condition beneath
_CASE = "<mtr><mtd>{value}</mtd><mtd>{when}</mtd></mtr>"
_WIDE_CASE = (
    '<mtr><mtd>{value}</mtd><mtd class="beside">{when}</mtd></mtr>'
    '<mtr class="beneath" style="display: none"><mtd>{when}</mtd></mtr>'
)
_PLAIN_SIGNS = {"−": "-", "∣": "|", "∑": "Σ", "∏": "Π"}


class Precedence(IntEnum):
    """How tightly a piece holds together, loosest first."""

    CLAUSE = auto()  # a and b; also a row that says nothing else, so that it gets brackets
    RELATION = auto()  # a < b, argmin a
    SUM = auto()
    NEGATION = auto()
    OPERATOR = auto()  # Σ a, which would take in a factor after it
    PRODUCT = auto()
    FACTOR = auto()  # log a, and a fraction with a bar
    POWER = auto()
    ATOM = auto()


class Box(NamedTuple):
    plain: str
    tex: str
    xml: str
    width: float  # an estimate, in em
    precedence: Precedence = Precedence.ATOM
    plain_precedence: Precedence = Precedence.ATOM  # on one line, a/b holds less than a fraction
    tall: bool = False
    opens: bool = False  # a new line may start with it
    parts: tuple[Box, ...] = ()
    subscripted: tuple[Box, Box] | None = None  # so that a power can stand above the subscript


def _space(plain: str, command: str, width: float) -> Box:
    return Box(plain, command, f'<mspace width="{width}em"></mspace>', width)


THIN, SPACE, QUAD = _space("", r"\,", 0.17), _space(" ", r"\,", 0.17), _space(" ", r"\quad", 1)
AFTER_WORD = _space(" ", "", 0.17)  # LaTeX leaves this one by itself
COMMA = Box(", ", ",", "<mo>,</mo>", 0.45)
MINUS = Box("-", "{-}", '<mo form="prefix">−</mo>', 0.75)


def spelled(box: Box, plain: str, precedence: Precedence | None = None) -> Box:
    """The same box, written otherwise on one line of text."""
    return box._replace(plain=plain, plain_precedence=precedence or box.plain_precedence)


def binding(box: Box, precedence: Precedence) -> Box:
    return box._replace(precedence=precedence, plain_precedence=precedence)


def inline(box: Box, least: Precedence) -> str:
    """The text, in brackets if it holds together less tightly than this."""
    return f"({box.plain})" if box.plain_precedence < least else box.plain


def enclosed(box: Box, least: Precedence) -> Box:
    """In brackets, in each rendering in which it holds together less tightly than this."""
    bracketed = fence(box) if box.precedence < least else box
    return spelled(bracketed, inline(box, least), max(box.plain_precedence, least))


def letter(character: str) -> Box:
    """One letter, with its accent if it has one."""
    base, *marks = list(unicodedata.normalize("NFD", character))
    if len(marks) == 1 and marks[0] in ACCENTS:
        (command, mark), inner = ACCENTS[marks[0]], letter(base)
        xml = f'<mover accent="true">{inner.xml}<mo stretchy="false">{mark}</mo></mover>'
        return Box(character, f"\\{command}{{{inner.tex}}}", xml, inner.width)
    latin = character.isascii() and character.isalpha()
    source = character if latin else tex.GREEK.get(character) or tex.SIGNS.get(character)
    if source is None:
        return text(character)
    upright = ' mathvariant="normal"' if character.isupper() and not latin else ""
    width = 0.8 if character.isupper() else 0.55
    return Box(character, source, f"<mi{upright}>{character}</mi>", width)


def word(name: str, *, limits: bool = False) -> Box:
    """An upright name, such as log or MSE."""
    if not (name.isascii() and name.replace(" ", "").isalnum()):
        return text(name)
    spaced = name.replace(" ", r"\,")
    command = "operatorname*" if limits else "operatorname"
    source = f"\\{name}" if name in _KNOWN else f"\\{command}{{{spaced}}}"
    xml = f"<mi>{name.replace(' ', '&nbsp;')}</mi>"
    return Box(name, source, xml, 0.5 * len(name))


def number(digits: str) -> Box:
    return Box(digits, tex.escape(digits), f"<mn>{escape(digits)}</mn>", 0.5 * len(digits))


def text(words: str) -> Box:
    # MathML drops ordinary spaces at the ends.
    before, after = (" " if end == " " else "" for end in (words[:1], words[-1:]))
    xml = f"<mtext>{'&nbsp;' * len(before)}{escape(words.strip())}{'&nbsp;' * len(after)}</mtext>"
    return Box(words, f"\\text{{{before}{tex.escape(words)}{after}}}", xml, 0.47 * len(words))


def infix(sign: str, *, opens: bool = True) -> Box:
    xml = f'<mo form="infix">{escape(sign)}</mo>'
    return Box(
        f" {_PLAIN_SIGNS.get(sign, sign)} ", tex.SIGNS.get(sign, sign), xml, 1.25, opens=opens
    )


def mark(sign: str) -> Box:
    """A sign of ordinary size, with no space around it."""
    attributes = "" if sign in "()[]" else ' lspace="0" rspace="0"'
    return Box(sign, _sign(sign), f'<mo stretchy="false"{attributes}>{escape(sign)}</mo>', 0.38)


def row(*parts: Box, precedence: Precedence = Precedence.CLAUSE) -> Box:
    if len(parts) == 1:
        return parts[0]
    return Box(
        "".join(part.plain for part in parts),
        _spaced([part.tex for part in parts if part.tex]),
        "".join(part.xml for part in parts),
        sum(part.width for part in parts),
        precedence,
        precedence,
        any(part.tall for part in parts),
        bool(parts) and parts[0].opens,
        parts,
    )


def joined(separator: Box, items: Iterable[Box], precedence: Precedence = Precedence.CLAUSE) -> Box:
    return row(*[part for item in items for part in (separator, item)][1:], precedence=precedence)


def opening(box: Box) -> Box:
    """The same box, at which a line may break."""
    parts = (opening(box.parts[0]), *box.parts[1:]) if box.parts else ()
    return box._replace(opens=True, parts=parts)


def fence(inner: Box, left: str = "(", right: str = ")") -> Box:
    if not inner.tall:
        return row(mark(left), inner, mark(right), precedence=Precedence.ATOM)
    if inner.width > UNBROKEN:  # brackets that stretch must be on one line, so fix their size
        size = 'stretchy="true" symmetric="true" minsize="2.4em" maxsize="2.4em"'
        first, last = (
            Box(
                sign,
                f"\\bigg{side}{_sign(sign)}",
                f'<mo lspace="0" rspace="0" {size}>{sign}</mo>',
                0.7,
            )
            for side, sign in (("l", left), ("r", right))
        )
        return row(first, inner, last, precedence=Precedence.ATOM)
    return Box(
        left + inner.plain + right,
        f"\\left{_sign(left)} {inner.tex} \\right{_sign(right)}",
        f"<mrow><mo>{left}</mo>{_one(inner)}<mo>{right}</mo></mrow>",
        inner.width + 1.5,
        tall=True,
    )


def fraction(top: Box, bottom: Box) -> Box:
    return Box(
        f"{inline(top, Precedence.PRODUCT)}/{inline(bottom, Precedence.FACTOR)}",
        f"\\frac{{{top.tex}}}{{{bottom.tex}}}",
        f"<mfrac>{_one(top)}{_one(bottom)}</mfrac>",
        max(top.width, bottom.width) + 0.3,
        Precedence.FACTOR,
        Precedence.PRODUCT,
        tall=True,
    )


def binomial(top: Box, bottom: Box) -> Box:
    stack = f'<mfrac linethickness="0">{_one(top)}{_one(bottom)}</mfrac>'
    return Box(
        f"binomial({top.plain}, {bottom.plain})",
        f"\\binom{{{top.tex}}}{{{bottom.tex}}}",
        f"<mrow><mo>(</mo>{stack}<mo>)</mo></mrow>",
        max(top.width, bottom.width) + 1.5,
        tall=True,
    )


def root(inner: Box) -> Box:
    plain, source = f"√{inline(inner, Precedence.ATOM)}", f"\\sqrt{{{inner.tex}}}"
    box = Box(plain, source, f"<msqrt>{inner.xml}</msqrt>", inner.width + 0.9, tall=inner.tall)
    return binding(box, Precedence.POWER)


def script(base: Box, below: Box | None = None, above: Box | None = None) -> Box:
    """A subscript, a superscript or both. The base gets no brackets: see `enclosed`."""
    plain = base.plain + (_lowered(below) if below else "") + (_raised(above) if above else "")
    box = spelled(_attached(base, below, above), plain)
    return binding(box, Precedence.POWER if above else Precedence.ATOM)


def _lowered(box: Box) -> str:
    parts = box.plain.replace(" ", "").split(",")
    if len(parts) == 1 or all(len(part) == 1 for part in parts):
        joint = "".join(parts)
        if all(ord(character) in _SUBSCRIPTS for character in joint):
            return joint.translate(_SUBSCRIPTS)
    return f"[{', '.join(parts)}]"


def _raised(box: Box) -> str:
    is_simple = box.plain.removeprefix("-").isdecimal() or box.plain == "⊤"
    return box.plain.translate(_SUPERSCRIPTS) if is_simple else f"^{inline(box, Precedence.ATOM)}"


def _attached(base: Box, below: Box | None, above: Box | None) -> Box:
    if base.parts and base.width > UNBROKEN and not base.tall:
        return row(*base.parts[:-1], _attached(base.parts[-1], below, above))
    if base.subscripted and not below:
        base, below = base.subscripted
    bare = base.tex.isalpha() or base.tex in tex.GREEK.values() or base.tex == r"\int"
    source, xml, width = _scripts(below, above)
    tag = "m" + ("sub" if below else "") + ("sup" if above else "")
    return Box(
        "",
        (base.tex if bare else f"{{{base.tex}}}") + source,
        f"<{tag}>{_one(base)}{xml}</{tag}>",
        base.width + width,
        tall=base.tall,
        subscripted=(base, below) if below and not above else None,
    )


def large(sign: str) -> Box:
    plain = _PLAIN_SIGNS.get(sign, sign)
    return Box(plain, tex.SIGNS[sign], f'<mo lspace="0">{sign}</mo>', 1.5, tall=True)


def span(below: Box, above: Box | None = None) -> str:
    """A range as text: i=1..N."""
    return below.plain.replace(" = ", "=", 1) + (f"..{above.plain}" if above else "")


def limits(operator: Box, below: Box, above: Box | None = None) -> Box:
    """Under and over an operator such as Σ, or in square brackets after it in text."""
    source, xml, width = _scripts(below, above)
    tag = "munderover" if above else "munder"
    return Box(
        f"{operator.plain}[{span(below, above)}]",
        operator.tex + source,
        f"<{tag}>{operator.xml}{xml}</{tag}>",
        max(operator.width, width) + 0.2,
        tall=True,
    )


def cases(rows: list[tuple[Box, Box]]) -> Box:
    source = r" \\ ".join(f"{{}}{value.tex} & {when.tex}" for value, when in rows)
    width = 2 + sum(max(box.width for box in column) for column in zip(*rows, strict=True))
    case = _CASE if width <= _WIDEST_CASES else _WIDE_CASE
    cells = "".join(case.format(value=value.xml, when=when.xml) for value, when in rows)
    return Box(
        "{" + "; ".join(f"{value.plain} {when.plain}" for value, when in rows) + "}",
        # Closed on the right, or what follows would seem to belong to a condition.
        f"\\left.\\begin{{cases}} {source} \\end{{cases}}\\right\\}}",
        f"<mrow><mo>{{</mo><mtable>{cells}</mtable><mo>}}</mo></mrow>",
        width,
        tall=True,
    )


def runs(box: Box) -> list[Box]:
    """The box, cut at each place where a line may break."""
    found: list[list[Box]] = []
    for piece in _pieces(box):
        if piece.opens or not found:
            found.append([])
        found[-1].append(piece)
    return [row(*pieces) for pieces in found]


def mathml(box: Box) -> str:
    """Browsers do not break a formula, so each run is a `<math>` of its own, like a word.

    Firefox would break one between its children, and drop the space around a sign, but for the row.
    """
    element = '<math displaystyle="true"><mrow>{}</mrow></math>'
    return "<wbr>".join(element.format(run.xml) for run in runs(box))


def _pieces(box: Box) -> Iterator[Box]:
    if box.width <= UNBROKEN or not box.parts:
        yield box
    else:
        for part in box.parts:
            yield from _pieces(part)


def _spaced(sources: list[str]) -> str:
    """Spaced as a person would type it, since the LaTeX is there to be copied and edited."""
    return "".join(
        source if before.endswith(("(", "[")) or source[0] in "()],!" else f" {source}"
        for before, source in pairwise(["(", *sources])
    )


def _sign(sign: str) -> str:
    return f"\\{sign}" if sign in "{}" else tex.SIGNS.get(sign, sign)


def _one(box: Box) -> str:
    return f"<mrow>{box.xml}</mrow>" if box.parts or not box.xml else box.xml


def _scripts(below: Box | None, above: Box | None) -> tuple[str, str, float]:
    present = [(sign, box) for sign, box in (("_", below), ("^", above)) if box]
    # TeX sets i = 1 tight in a script, and browsers do not.
    xml = "".join(_one(box) for _, box in present).replace('form="infix"', 'lspace="0" rspace="0"')
    source = "".join(f"{sign}{{{box.tex}}}" for sign, box in present)
    return source, xml, 0.65 * max(box.width for _, box in present)
