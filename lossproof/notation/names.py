"""A symbol's name as mathematics: theta, d_i, x1, ȳ, ‖y − f‖². Anything else is set as text."""

import re
import unicodedata
from functools import lru_cache

from sympy.printing.conventions import split_super_sub
from sympy.printing.pretty.pretty_symbology import greek_unicode, pretty_symbol, pretty_use_unicode

from lossproof.notation import boxes
from lossproof.notation.boxes import Box, Precedence

_LETTER = r"[^\W\d_⁰¹²³⁴-⁹][\u0300-\u036f]?"
_TOKEN = re.compile(rf"[⁰¹²³⁴-⁹]+|[0-9]+|(?:{_LETTER})+|[-+−·/,()|‖∂∇ ]")
_IDENTIFIER = re.compile(rf"(?:{_LETTER})+[0-9]*(?:_[^\W_]+)*")


@lru_cache(maxsize=4096)
def name(text: str) -> Box:
    """A name such as `y − f` gets brackets where a sum would, and `σ²` where a power would."""
    box = _set(text)
    outside = re.sub(r"‖.*?‖|\|.*?\||\(.*?\)", "", text)
    precedence = Precedence.POWER if "^" in box.tex else Precedence.ATOM
    if re.search(r"[-+−·/ ]", outside):
        precedence = Precedence.SUM
    return boxes.binding(boxes.spelled(box, _plain(text)), precedence)


def _plain(text: str) -> str:
    stem = text.rstrip("′'")
    if not stem.replace("_", "").isalnum():
        return text
    # SymPy's own setting follows whatever standard output was when SymPy was imported.
    before = pretty_use_unicode(True)
    try:
        return pretty_symbol(stem) + text[len(stem) :]
    finally:
        pretty_use_unicode(before)


def _set(text: str) -> Box:
    if (stem := text.rstrip("′'")) and stem != text:
        return boxes.row(name(stem), *[boxes.mark("′")] * (len(text) - len(stem)))
    if _IDENTIFIER.fullmatch(text):
        base, _, below = split_super_sub(text)
        if not below:
            return _word(base)
        if _is_letter(base):  # sigma_noise has a subscript, but log_rate is two words
            return boxes.script(_word(base), boxes.joined(boxes.COMMA, map(_word, below)))
    elif text.strip() and "".join(tokens := _TOKEN.findall(text)) == text:
        return _formula(tokens)
    return boxes.text(text)


def _is_letter(text: str) -> bool:
    return text in greek_unicode or bool(re.fullmatch(_LETTER, text))


def _word(text: str) -> Box:
    if text.isdigit():
        return boxes.number(text)
    return boxes.letter(greek_unicode.get(text, text)) if _is_letter(text) else boxes.word(text)


def _formula(tokens: list[str]) -> Box:
    parts: list[Box] = []
    for before, token, after in zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False):
        digits = unicodedata.normalize("NFKC", token)
        if digits != token and digits.isdigit() and parts:
            parts.append(boxes.script(parts.pop(), above=boxes.number(digits)))
        elif token in "-+−·":
            parts.append(boxes.infix(token.replace("-", "−"), opens=False))
        elif token in "/()|‖":
            parts.append(boxes.mark(token))
        elif token in "∂∇":
            parts.append(boxes.letter(token))
        elif token == ",":
            parts.append(boxes.COMMA)
        elif token != " ":
            parts.append(_word(token))
        elif before.isalnum() and after.isalnum():
            parts.append(boxes.THIN)
    return boxes.row(*parts)
