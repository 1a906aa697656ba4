"""Names: which of a letter's scripts are indices, which are part of its name, and which neither."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple

from lossproof.proofreading.reading.usage import Usage, is_transposition, letters
from lossproof.readers.syntax import EMPTY, Node
from lossproof.readers.vocabulary import is_bold, plain_letter, words

# Words that authors set in italics as subscripts, and that have an index's letter in them.
_WORDS = words(
    "min max new init train test val prior post in out int lin emp target true model data"
)


class WrittenName(NamedTuple):
    text: str
    indices: tuple[Node, ...]
    exponents: tuple[Node, ...]  # the superscripts that act on it, as written, innermost first


def name_in(node: Node, usage: Usage, meaning: Callable[[Node], Node]) -> WrittenName | None:
    """None if the node is not a letter or a word with scripts."""
    if node.kind in ("letter", "word"):
        return WrittenName(node.text, (), ())
    if node.matches("bracket", "{") and node.args[0].kind == "script":
        return name_in(node.args[0], usage, meaning)
    if node.kind != "script" or not (inner := name_in(node.args[0], usage, meaning)):
        return None
    text, indices, exponents = inner
    below, above = node.args[1:]
    if below != EMPTY:
        label, more = _label(below, usage, meaning)
        # x^{(i)}_j and x_j^{(i)} are one name.
        stem = re.split("[′^]", text)[0]
        text = f"{stem}_{label}{text[len(stem) :]}"
        indices = (*indices[: stem.count("#")], *more, *indices[stem.count("#") :])
    if above.matches("mark", "'") and not is_transposed(above, text, usage):
        text += "′"
    elif above != EMPTY and _is_label(above, usage):
        label, more = _label(above.args[0] if above.kind == "bracket" else above, usage, meaning)
        text += f"^({label})" if above.kind == "bracket" else f"^{label}"
        indices += more
    elif above != EMPTY:
        exponents += (above,)
    return WrittenName(text, indices, exponents)


def is_transposed(script: Node, base: str, usage: Usage) -> bool:
    """`base` is the name that the script stands on, if it stands on one."""
    if script.matches("mark", "'"):
        return usage.prime_transposes
    if script.matches("letter", "T") and "T" in usage.counts and base:
        return is_bold(base) or plain_letter(base) not in "γβλαρe"  # as in a discount γ^T
    return is_transposition(script)


def _is_label(script: Node, usage: Usage) -> bool:
    if script.kind in ("mark", "word"):
        return not is_transposition(script) and script.text != "'"
    if script.matches("bracket", "(", "["):
        inside = script.args[0]
        arithmetic = any(part.kind == "frac" or part.text == "/" for part in inside.walk())
        greek = any(not letter.isascii() and letter != "ℓ" for letter in letters(inside))
        return not arithmetic and not greek
    spelt = script.kind == "row" and all(part.kind == "letter" for part in script.args)
    return spelt and "".join(letters(script)) in _WORDS | {"old", "opt"}


def _label(
    script: Node, usage: Usage, meaning: Callable[[Node], Node]
) -> tuple[str, tuple[Node, ...]]:
    """The script as text, with a # for each index in it, and those indices."""
    whole = usage.indices | usage.counts
    if script.kind == "number" and len(script.text) > 1 and script.text[0] == "0":
        return script.text, ()  # x₀₁ is not x₁
    if script.kind == "number" or (script.kind == "letter" and script.text in whole):
        return "#", (meaning(script),)
    own = letters(script)
    is_arithmetic = script.kind == "terms" and script.args[0].kind != "signed"
    if (is_arithmetic or script.kind == "script") and own and own[0] in whole:
        return "#", (meaning(script),)
    if script.kind == "row" and len(own) == len(script.args) and "".join(own) in _WORDS:
        return "".join(own), ()
    labels = [_label(part, usage, meaning) for part in script.args if part != EMPTY]
    texts = [text for text, _ in labels]
    indices = tuple(index for _, own_indices in labels for index in own_indices)
    match script.kind:
        case "list":
            marks = ["", *(mark.replace(",", "") for mark in script.text)]
            return "".join(map(str.__add__, marks, texts)), indices
        case "relation" | "infix":
            return script.text.join(texts), indices
        case "bracket":
            return f"({texts[0]})", indices
        case "operator":
            return script.text.strip().replace("·", "•"), indices
        case "script" | "frac":
            return ("_" if script.kind == "script" else "/").join(texts), indices
    return script.text.replace("#", "♯") + "".join(texts), indices
