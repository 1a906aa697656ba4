"""Unicode text as plain ASCII that pdfLaTeX and BibTeX print and never obey."""

import unicodedata

GREEK = dict(
    zip(
        "αβγδεϵζηθϑικλμνξπρστυφϕχψωΓΔΘΛΞΠΣΥΦΨΩ",
        r"""\alpha \beta \gamma \delta \varepsilon \epsilon \zeta \eta \theta \vartheta \iota \kappa
        \lambda \mu \nu \xi \pi \rho \sigma \tau \upsilon \varphi \phi \chi \psi \omega \Gamma
        \Delta \Theta \Lambda \Xi \Pi \Sigma \Upsilon \Phi \Psi \Omega""".split(),  # noqa: SIM905
        strict=True,
    )
) | dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True))

SIGNS = {
    "−": "-",
    "·": r"\cdot",
    "×": r"\times",
    "⊙": r"\odot",
    "±": r"\pm",
    "≤": r"\le",
    "≥": r"\ge",
    "≠": r"\ne",
    "≈": r"\approx",
    "∈": r"\in",
    "→": r"\to",
    "↦": r"\mapsto",
    "∼": r"\sim",
    "⊥": r"\perp",
    "⊤": r"\top",
    "∀": r"\forall",
    "∣": r"\mid",
    "‖": r"\|",
    "⌊": r"\lfloor",
    "⌋": r"\rfloor",
    "⌈": r"\lceil",
    "⌉": r"\rceil",
    "∑": r"\sum",
    "∏": r"\prod",
    "∫": r"\int",
    "√": r"\surd",
    "∂": r"\partial",
    "∇": r"\nabla",
    "∞": r"\infty",
    "ℓ": r"\ell",
    "′": "{}'",
    "…": r"\ldots",
    "½": r"\frac12",
}

# Braces are spelled out, because BibTeX counts even the escaped ones.
_TEXT = (
    {c: f"\\{c}" for c in "#$%&_"}
    | {c: f"\\ensuremath{{{command}}}" for c, command in (GREEK | SIGNS).items()}
    | {
        c: f"{{\\{command}}}"
        for c, command in {
            "\\": "textbackslash",
            "{": "textbraceleft",
            "}": "textbraceright",
            "<": "textless",
            ">": "textgreater",
            "|": "textbar",
            "~": "textasciitilde",
            "^": "textasciicircum",
            "ß": "ss",
            "ø": "o",
            "Ø": "O",
            "æ": "ae",
            "Æ": "AE",
            "ł": "l",
            "Ł": "L",
        }.items()
    }
    | {'"': "''", "`": "{`}", "–": "--", "—": "---", "‘": "{`}", "’": "'", "“": "``", "”": "''"}
)
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)
_SCRIPTS = {"<super>": "textsuperscript", "<sub>": "textsubscript"}


def escape(text: str) -> str:
    """For text mode. A character that LaTeX's own fonts lack is given by its code point."""
    return "".join(map(_character, unicodedata.normalize("NFC", " ".join(text.split()))))


def _character(character: str) -> str:
    if character in _TEXT:
        return _TEXT[character]
    if character.isascii() and character.isprintable():
        return character
    base, *marks = list(unicodedata.normalize("NFD", character))
    if base.isascii() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"{{\\{_ACCENTS[marks[0]]}{{{base}}}}}"
    if (plain := unicodedata.normalize("NFKC", character)) != character:
        script = _SCRIPTS.get(unicodedata.decomposition(character).split()[0])
        return f"\\{script}{{{escape(plain)}}}" if script else escape(plain)
    return f"{{[U+{ord(character):04X}]}}"
