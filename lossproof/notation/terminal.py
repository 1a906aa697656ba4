"""Text on its way to a terminal."""

from __future__ import annotations

import os
import re
import sys
import unicodedata
from typing import TextIO

_CODES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33}
# fmt: off
_IN_ASCII = {
    "≤": "<=", "≥": ">=", "≠": "!=", "≈": "~", "−": "-", "–": "-", "—": "--", "·": "*", "×": "x",
    "±": "+-", "√": "sqrt ", "∂": "d", "∇": "grad ", "∫": "Integral", "∞": "oo", "∈": "in",
    "∀": "for all ", "⊥": "_|_", "→": "->", "↦": "->", "′": "'", "‖": "||", "½": "1/2",
    "⌊": "floor(", "⌋": ")", "⌈": "ceiling(", "⌉": ")", "‘": "'", "’": "'", "“": '"', "”": '"',
    "∼": "~", "λ": "lambda", "Λ": "Lambda", "Σ[": "Sum[", "Π[": "Product[", "√(": "sqrt(",
    "\u0302": "_hat", "\u0303": "_tilde", "\u0304": "_bar", "\u0305": "_bar",
}
# fmt: on
_PIECE = re.compile(r"(?P<raised>[⁰¹²³⁴-⁹⁻ᵀ]+)|(?P<lowered>[₀-₋ₐ-ₜᵢ-ᵥⱼ]+)|[ΣΠ]\[|√\(|[^\x00-\x7f]")


def plain(text: str) -> str:
    """Spell out control characters, so that a user's text cannot drive the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def paint(text: str, style: str) -> str:
    if not sys.stdout.isatty() or os.environ.get("NO_COLOR"):
        return text
    return f"\x1b[{_CODES[style]}m{text}\x1b[0m"


def encodable(text: str, stream: TextIO | None = None) -> str:
    """With theta for θ and x_i for xᵢ, where the stream (standard output) cannot encode them."""
    encoding = getattr(stream or sys.stdout, "encoding", None) or "utf-8"

    def fitted(piece: re.Match[str]) -> str:
        fits = piece[0].encode(encoding, "ignore").decode(encoding) == piece[0]
        return piece[0] if fits else _in_ascii(piece)

    return _PIECE.sub(fitted, text)


def spell_out(error: UnicodeError) -> tuple[str, int]:
    """The same, as an error handler for `codecs`."""
    if not isinstance(error, UnicodeEncodeError):
        raise error
    return _PIECE.sub(_in_ascii, error.object[error.start : error.end]), error.end


def _in_ascii(piece: re.Match[str]) -> str:
    text = piece[0]
    if text in _IN_ASCII:
        return _IN_ASCII[text]
    if (parts := unicodedata.normalize("NFKD", text)) != text:
        spelled = _PIECE.sub(_in_ascii, parts)
        if not piece.lastgroup:
            return spelled
        sign = "^" if piece.lastgroup == "raised" else "_"
        return sign + (spelled if spelled.isalnum() else f"({spelled})")
    name = unicodedata.name(text, "").split()
    if name[:1] == ["GREEK"] and text.isalpha():
        return name[-1].title() if text.isupper() else name[-1].lower()
    return "" if unicodedata.combining(text) else f"[U+{ord(text):04X}]"
