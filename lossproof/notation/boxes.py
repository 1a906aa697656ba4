"""Pieces of a formula, each held as LaTeX and as MathML, so that the two cannot disagree.

Text enters through `letter`, `word`, `number` and `text`, which escape it for both.
"""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from markupsafe import Markup, escape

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


@dataclass(frozen=True)
class Box:
    tex: str
    xml: str
    width: float  # an estimate, in em
    tall: bool = False
    opens: bool = False  # a new line may start with it
    parts: tuple[Box, ...] = ()
    subscripted: tuple[Box, Box] | None = None  # so that a power can stand above the subscript


def _space(command: str, width: float) -> Box:
    return Box(command, f'<mspace width="{width}em"></mspace>', width)


THIN, QUAD = _space(r"\,", 0.17), _space(r"\quad", 1)
AFTER_WORD = _space("", 0.17)  # LaTeX leaves this one by itself
COMMA = Box(",", "<mo>,</mo>", 0.45)
MINUS = Box("{-}", '<mo form="prefix">−</mo>', 0.75)


def letter(character: str) -> Box:
    """One letter, with its accent if it has one."""
    base, *marks = list(unicodedata.normalize("NFD", character))
    if len(marks) == 1 and marks[0] in ACCENTS:
        (command, mark), inner = ACCENTS[marks[0]], letter(base)
        xml = f'<mover accent="true">{inner.xml}<mo stretchy="false">{mark}</mo></mover>'
        return Box(f"\\{command}{{{inner.tex}}}", xml, inner.width)
    latin = character.isascii() and character.isalpha()
    source = character if latin else tex.GREEK.get(character) or tex.SIGNS.get(character)
    if source is None:
        return text(character)
    upright = ' mathvariant="normal"' * (character.isupper() and not latin)
    return Box(source, f"<mi{upright}>{character}</mi>", 0.8 if character.isupper() else 0.55)


def word(name: str, *, limits: bool = False) -> Box:
    """An upright name, such as log or MSE."""
    if not (name.isascii() and name.replace(" ", "").isalnum()):
        return text(name)
    spelled = name.replace(" ", r"\,")
    source = f"\\{name}" if name in _KNOWN else f"\\operatorname{'*' * limits}{{{spelled}}}"
    xml = f"<mi>{name.replace(' ', '&nbsp;')}</mi>"
    return Box(source, xml, 0.5 * len(name))


def number(digits: str) -> Box:
    return Box(tex.escape(digits), f"<mn>{escape(digits)}</mn>", 0.5 * len(digits))


def text(words: str) -> Box:
    # MathML drops ordinary spaces at the ends.
    before, after = " " * words.startswith(" "), " " * words.endswith(" ")
    xml = f"<mtext>{'&nbsp;' * len(before)}{escape(words.strip())}{'&nbsp;' * len(after)}</mtext>"
    return Box(f"\\text{{{before}{tex.escape(words)}{after}}}", xml, 0.47 * len(words))


def infix(sign: str, *, opens: bool = True) -> Box:
    xml = f'<mo form="infix">{escape(sign)}</mo>'
    return Box(tex.SIGNS.get(sign, sign), xml, 1.25, opens=opens)


def mark(sign: str) -> Box:
    """A sign of ordinary size, with no space around it."""
    attributes = "" if sign in "()[]" else ' lspace="0" rspace="0"'
    return Box(_sign(sign), f'<mo stretchy="false"{attributes}>{escape(sign)}</mo>', 0.38)


def row(*parts: Box) -> Box:
    if len(parts) == 1:
        return parts[0]
    return Box(
        _spaced([part.tex for part in parts if part.tex]),
        "".join(part.xml for part in parts),
        sum(part.width for part in parts),
        any(part.tall for part in parts),
        bool(parts) and parts[0].opens,
        parts,
    )


def joined(separator: Box, items: Iterable[Box]) -> Box:
    return row(*[part for item in items for part in (separator, item)][1:])


def opening(box: Box) -> Box:
    """The same box, at which a line may break."""
    parts = (opening(box.parts[0]), *box.parts[1:]) if box.parts else ()
    return replace(box, opens=True, parts=parts)


def fence(inner: Box, left: str = "(", right: str = ")") -> Box:
    if not inner.tall:
        return row(mark(left), inner, mark(right))
    if inner.width > UNBROKEN:  # brackets that stretch must be on one line, so fix their size
        size = 'stretchy="true" symmetric="true" minsize="2.4em" maxsize="2.4em"'
        first, last = (
            Box(f"\\bigg{side}{_sign(sign)}", f'<mo lspace="0" rspace="0" {size}>{sign}</mo>', 0.7)
            for side, sign in (("l", left), ("r", right))
        )
        return row(first, inner, last)
    return Box(
        f"\\left{_sign(left)} {inner.tex} \\right{_sign(right)}",
        f"<mrow><mo>{left}</mo>{_one(inner)}<mo>{right}</mo></mrow>",
        inner.width + 1.5,
        tall=True,
    )


def fraction(top: Box, bottom: Box) -> Box:
    xml = f"<mfrac>{_one(top)}{_one(bottom)}</mfrac>"
    return Box(
        f"\\frac{{{top.tex}}}{{{bottom.tex}}}", xml, max(top.width, bottom.width) + 0.3, True
    )


def binomial(top: Box, bottom: Box) -> Box:
    stack = f'<mfrac linethickness="0">{_one(top)}{_one(bottom)}</mfrac>'
    xml = f"<mrow><mo>(</mo>{stack}<mo>)</mo></mrow>"
    return Box(
        f"\\binom{{{top.tex}}}{{{bottom.tex}}}", xml, max(top.width, bottom.width) + 1.5, True
    )


def root(inner: Box) -> Box:
    return Box(
        f"\\sqrt{{{inner.tex}}}", f"<msqrt>{inner.xml}</msqrt>", inner.width + 0.9, inner.tall
    )


def script(base: Box, below: Box | None = None, above: Box | None = None) -> Box:
    if base.parts and base.width > UNBROKEN and not base.tall:
        return row(*base.parts[:-1], script(base.parts[-1], below, above))
    if base.subscripted and not below:
        base, below = base.subscripted
    bare = base.tex.isalpha() or base.tex in tex.GREEK.values() or base.tex == r"\int"
    source, xml, width = _scripts(below, above)
    tag = "m" + "sub" * bool(below) + "sup" * bool(above)
    return Box(
        (base.tex if bare else f"{{{base.tex}}}") + source,
        f"<{tag}>{_one(base)}{xml}</{tag}>",
        base.width + width,
        base.tall,
        subscripted=(base, below) if below and not above else None,
    )


def large(sign: str) -> Box:
    return Box(tex.SIGNS[sign], f'<mo lspace="0">{sign}</mo>', 1.5, tall=True)


def limits(operator: Box, below: Box, above: Box | None = None) -> Box:
    source, xml, width = _scripts(below, above)
    tag = "munderover" if above else "munder"
    xml = f"<{tag}>{operator.xml}{xml}</{tag}>"
    return Box(operator.tex + source, xml, max(operator.width, width) + 0.2, tall=True)


def cases(rows: list[tuple[Box, Box]]) -> Box:
    source = r" \\ ".join(f"{{}}{value.tex} & {when.tex}" for value, when in rows)
    cells = "".join(f"<mtr><mtd>{v.xml}</mtd><mtd>{when.xml}</mtd></mtr>" for v, when in rows)
    width = 2 + sum(max(box.width for box in column) for column in zip(*rows, strict=True))
    xml = f"<mrow><mo>{{</mo><mtable>{cells}</mtable><mo>}}</mo></mrow>"
    # Closed on the right, or what follows would seem to belong to a condition.
    return Box(f"\\left.\\begin{{cases}} {source} \\end{{cases}}\\right\\}}", xml, width, tall=True)


def runs(box: Box) -> list[Box]:
    """The box, cut at each place where a line may break."""
    found: list[list[Box]] = []
    for piece in _pieces(box):
        if piece.opens or not found:
            found.append([])
        found[-1].append(piece)
    return [row(*pieces) for pieces in found]


def mathml(box: Box) -> Markup:
    """Browsers do not break a formula, so each run is a `<math>` of its own, like a word."""
    return Markup("<wbr>".join(f'<math displaystyle="true">{run.xml}</math>' for run in runs(box)))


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
