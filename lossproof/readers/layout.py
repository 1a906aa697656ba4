"""Takes out of a formula's tokens what only affects its looks, and gives each sign one spelling."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable

from lossproof.readers import vocabulary as known
from lossproof.readers.collector import DISPLAYS
from lossproof.readers.formulas import Token, Unreadable
from lossproof.readers.tokens import Stream, spelled

# Tokens that carry text start with one of these, followed by the text.
WORDS, LABEL, CITATION, BEGIN, END = "\\text ", "\\label ", "\\ref ", "\\begin ", "\\end "
OPEN_BAR, CLOSE_BAR = "\\left", "\\right"  # in front of | or ‖, where the author says which

_DISPLAY = re.compile(rf"({DISPLAYS}|alignedat|multlined|subequations|math)\*?")
_WITH_COLUMNS = re.compile(r"(array|alignat|alignedat|IEEEeqnarray|subarray)\*?")
_LENGTH = re.compile(r"\s*-?[\d.]+\s*[a-z]{2}\s*")
_REFERENCE = re.compile(r"\\(?:eq|c|C|auto)?ref\s*\{([^{}]*)\}|\((\d[\w.]*)\)")
_WORD_AND_FORMULA = re.compile(r"(\s*(?:if|for|when|where|with) )\s*\$[^$]*[^$\\]\$[\s,.]*")
_DERIVATIVES = {"\\pdv": "∂", "\\dv": "d"}
_SPACED = known.ADDITIVE | known.RELATIONS | {"|", "‖"}
_TAKE_ARGUMENTS = {"\\frac", "\\binom", "\\sqrt", *known.ACCENTS, *known.FONTS, *known.UPRIGHT}
_PAIRS = {
    ":=": "≔",
    "=:": "≕",
    "<=": "≤",
    ">=": "≥",
    "\\not=": "≠",
    "\\not∈": "∉",
    "==": "=",
    "∣∣": "‖",
}


def references(text: str) -> list[str]:
    """The labels that a piece of text cites."""
    return [label or number for label, number in _REFERENCE.findall(text)]


def simplified(tokens: Iterable[Token]) -> list[Token]:
    stream, found = Stream(tokens), list[Token]()
    lefts: list[int] = []  # where each open \left stands, or -1 if it has a bracket
    while stream:
        token = stream.pop()
        text = known.SIGNS.get(token.text, token.text)
        if text == "\\displaybreak":
            stream.optional()
        if text.isspace() or text in known.IGNORED:
            continue
        if text[0] == "\\" and text != "\\,":
            new = _command(Token(text, token.span), stream)
            if text == OPEN_BAR:
                lefts.append(-1 if new else len(found))
            elif text == CLOSE_BAR and lefts and (start := lefts.pop()) >= 0:
                stream.skip_spaces()
                if spelled(new) == CLOSE_BAR + "|" and stream.peek() in ("_", "^"):
                    found.insert(start, Token("[", new[0].span))  # all of it is evaluated
                    new = [Token("]", new[0].span)]
            found += new
        elif text in known.SUPERSCRIPTS or text in known.SUBSCRIPTS:
            found += _unicode_script(token, stream)
        elif unicodedata.combining(text[0]) and found:
            found[-1] = Token(found[-1].text + text, found[-1].span.through(token.span))
        elif found and found[-1].text + text in _PAIRS:
            found[-1] = Token(_PAIRS[found[-1].text + text], found[-1].span.through(token.span))
        elif text == "}" and (opened := _spacing_braces(found)):
            del found[-opened]
        elif text == "." and [t.text for t in found[-2:]] == [".", "."]:
            found[-2:] = [Token("…", found[-2].span.through(token.span))]
        else:
            found.append(token if text.isascii() and text == token.text else _letter(text, token))
    return found


def _spacing_braces(found: list[Token]) -> int:
    """How far back the brace is that opens `{}` or `{-}`, which only space a sign."""
    texts = ["", "", "", *(token.text for token in found[-3:])]
    back = 1 if texts[-1] == "{" else 2 if texts[-2] == "{" and texts[-1] in _SPACED else 0
    before = texts[-1 - back]
    return 0 if before in ("^", "_") or before in _TAKE_ARGUMENTS else back


def _letter(text: str, token: Token) -> Token:
    name = unicodedata.name(text[0], "")
    if name.startswith("MATHEMATICAL ITALIC"):
        text = unicodedata.normalize("NFKC", text)
    return Token(unicodedata.normalize("NFD", text) if text.isalpha() else text, token.span)


def _unicode_script(first: Token, stream: Stream) -> list[Token]:
    raised = first.text in known.SUPERSCRIPTS
    table, run = known.SUPERSCRIPTS if raised else known.SUBSCRIPTS, [first]
    while stream.peek() in table:
        run.append(stream.pop())
    inside = [Token(table[token.text], token.span) for token in run]
    mark = Token("^" if raised else "_", first.span)
    return [mark, Token("{", first.span), *inside, Token("}", run[-1].span)]


def _command(token: Token, stream: Stream) -> list[Token]:
    """What stands for the command. Arguments that are still to be read go back on the stream."""
    name = token.text

    def carrying(prefix: str, text: str) -> Token:
        return Token(prefix + text, token.span.through(stream.last.span))

    if name in known.SIZES:
        return _delimiter(token, stream)
    if name in known.DROP_ARGUMENT:
        stream.accept("*")
        stream.optional()
        stream.argument()
    elif name in known.KEEP_ARGUMENT:
        inside = stream.argument()
        if name == "\\substack":
            inside = [Token(",", t.span) if t.text == "\\\\" else t for t in inside]
        stream.push(inside)
    elif name in ("\\underbrace", "\\overbrace"):
        inside = stream.argument()
        if stream.accept("_") or stream.accept("^"):
            _script(stream)
        stream.push([Token("{", token.span), *inside, Token("}", stream.last.span)])
    elif name in _DERIVATIVES:
        stream.push(_derivative(token, stream))
    elif name in ("\\overset", "\\stackrel", "\\underset"):
        return _stacked(token, stream)
    elif name in ("\\label", "\\tag"):
        stream.accept("*")
        return [carrying(LABEL, spelled(stream.argument()))]
    elif name in known.REFERENCES:
        return [carrying(CITATION, spelled(stream.argument()))]
    elif name in ("\\intertext", "\\shortintertext"):
        stream.argument()
    elif name in known.TEXT:
        text = spelled(inside := stream.argument())
        if said := _WORD_AND_FORMULA.fullmatch(text):
            start, end = (at for at, part in enumerate(inside) if part.text == "$")
            stream.push(inside[start + 1 : end])
            text = said[1]
        cited = [carrying(CITATION, label) for label in references(text)]
        return [*cited, carrying(WORDS, text)] if text.strip() else []
    elif name in ("\\begin", "\\end"):
        environment = spelled(stream.argument())
        if name == "\\begin" and _WITH_COLUMNS.fullmatch(environment):
            stream.optional()
            stream.argument()
        if not _DISPLAY.fullmatch(environment):
            return [carrying(BEGIN if name == "\\begin" else END, environment.rstrip("*"))]
        return [carrying(BEGIN if name == "\\begin" else END, "")]
    elif name == "\\\\":
        if stream.peek() == "[":
            opener, inside = stream.pop(), stream.until("]")
            if not _LENGTH.fullmatch(spelled(inside)):
                stream.push([opener, *inside, stream.last])
        return [token]
    else:
        if name == "\\operatorname":
            stream.accept("*")
        return [token]
    return []


def _derivative(command: Token, stream: Stream) -> list[Token]:
    """The physics package's \\pdv[2]{f}{x} and \\dv{x}, as the fractions that they print."""

    def own(*texts: str) -> list[Token]:
        return [Token(text, command.span) for text in texts]

    order, groups, sign = stream.optional(), [stream.argument()], _DERIVATIVES[command.text]
    while len(groups) < 3 and stream.accept("{"):
        groups.append(stream.until("}"))
    operand, variables = (groups[0], groups[1:]) if groups[1:] else ([], groups)
    order = own("2") if len(variables) == 2 else order
    raised = [*own("^", "{"), *order, *own("}")] if order else []
    below = [token for variable in variables for token in (*own(sign), *variable)]
    below += raised if len(variables) == 1 else []
    return [*own("\\frac", "{", sign), *raised, *operand, *own("}", "{"), *below, *own("}")]


def _script(stream: Stream) -> None:
    """Pass over a script, which may be a command with its argument and no braces around both."""
    first = stream.argument()
    if len(first) == 1 and first[0].text in known.TEXT | known.UPRIGHT | known.FONTS.keys():
        stream.argument()


def _delimiter(size: Token, stream: Stream) -> list[Token]:
    stream.skip_spaces()
    while stream.peek() == "\\!":
        stream.pop()
    mark = stream.pop()
    text, span = known.SIGNS.get(mark.text, mark.text), size.span.through(mark.span)
    if text == ".":
        opens_cases = size.text == OPEN_BAR and stream.spells("\\begin{cases}")
        return [Token("\\{", span)] if opens_cases else []
    if text in ("|", "‖") and size.text in (OPEN_BAR, CLOSE_BAR):
        return [Token(size.text + text, span)]
    if text == "|" and size.text == "\\middle":
        return [Token("∣", span)]
    if text in ("{", "}"):
        if size.text in ("\\left", "\\right"):
            raise Unreadable(f"{size.text} must be followed by a bracket", span)
        stream.push([mark])
        return []
    return [Token({"<": "⟨", ">": "⟩"}.get(text, text), span)]


def _stacked(command: Token, stream: Stream) -> list[Token]:
    """A note on a relation gives citations. Under an operator, it is a subscript."""
    note, base = stream.argument(), stream.argument()
    span = command.span.through(stream.last.span)
    signs = [token for token in base if token.text != " "]
    sign = known.SIGNS.get(signs[0].text, signs[0].text) if len(signs) == 1 else ""
    if sign in known.RELATIONS | known.CONNECTIVES:
        if sign == "=" and re.search(r"(?i)(?<![a-z:-])def\b|\\Delta|\\triangle", spelled(note)):
            return [Token("≔", signs[0].span)]
        cited = [Token(CITATION + label, span) for label in references(spelled(note))]
        return [Token(sign, signs[0].span), *cited]
    mark = Token("_" if command.text == "\\underset" else "^", span)
    stream.push([*base, mark, Token("{", span), *note, Token("}", span)])
    return []
