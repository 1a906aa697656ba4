"""Parses one side of a relation. It records what is written, and refuses what it does not know.

What a row of factors means depends on the document, so it is left flat here. The kinds of node:

    number, letter, word, mark    leaves: `word` is upright, and `mark` is a sign such as ⊤ or …
    script                        base, subscript, superscript; a missing one is `EMPTY`
    row                           factors, with `operator` leaves for ·, /, a space, ∑ and the like
    terms, signed                 a sum, and a term of it with its sign
    bracket                       by its opener, around a `list` or one expression
    list                          items, with the separators between them as its text
    relation, infix               two operands
    frac, binom, root, factorial, accent, matrix, determinant, cases, cells
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from itertools import pairwise, takewhile

from lossproof.readers import vocabulary as known
from lossproof.readers.brackets import Bracketed, Item, nested
from lossproof.readers.formulas import Span, Token, Unreadable
from lossproof.readers.layout import BEGIN, CITATION, LABEL, WORDS
from lossproof.readers.syntax import EMPTY, Node, covering

MAX_DIGITS = 100
MAX_DEPTH = 60
MAX_NAME = 20  # letters
SPACE = " "
_SEPARATORS = frozenset(",;∣∥:")
_LAYOUT = frozenset(("&", "\\\\"))
_EXTREMES = ("min", "max", "sup", "inf", "lim")
_GAPS = frozenset(("\\,", "\\quad"))
_ENDS_ROW = known.ADDITIVE | known.SET_OPERATORS | known.RELATIONS | _SEPARATORS | {""}
_CALLED_WORD = re.compile(r"(?!.(log|exp|sin|cos|ln)$)(?=.*[aeiou])[A-Za-z][a-z]{3,}|[A-Z]{2,}E")
_LONG_WORD = re.compile(r"(?=(.*[aeiou]){2})[A-Za-z][a-z]{5,}")
_SCIENTIFIC = re.compile(r"(1|\d\.\d+)e-?\d{1,2}|\de-([3-9]|\d\d)")
_SUCH_THAT = re.compile(r"\s*(s\.\s?t\.|such that|where|with)\s*")
_CASE_WORDS = re.compile(r"[\s,]*(if|for|when|where|otherwise|else|elsewhere|o\.w\.)?[\s,.]*")


def parse(tokens: Sequence[Token]) -> Node:
    """The tokens are those that `layout.simplified` gives, and there is at least one."""
    node = _parse(nested(tokens), tokens[0].span, 0)
    level = [node]
    for _ in range(2 * MAX_DEPTH):
        if not (level := [arg for parent in level for arg in parent.args]):
            return node
    raise _too_deep(tokens[0].span)


def _too_deep(span: Span) -> Unreadable:
    return Unreadable(f"the formula nests deeper than the limit of {MAX_DEPTH}", span)


def _parse(items: Sequence[Item], span: Span, depth: int) -> Node:
    kept = [i for i in items if i.text not in _LAYOUT and not i.text.startswith((LABEL, CITATION))]
    for at, item in enumerate(kept):
        if depth and item.text.startswith(WORDS) and _SUCH_THAT.fullmatch(item.text[len(WORDS) :]):
            kept[at] = Token(":", item.span)
        if item.text in ("\\over", "\\choose"):
            parts = [_parse(part, item.span, depth + 1) for part in (kept[:at], kept[at + 1 :])]
            return Node("frac" if item.text == "\\over" else "binom", "", parts, span)
    parser = _Parser(kept, span, depth)
    node = parser.listing()
    if parser.peek():
        raise parser.unexpected()
    return node


class _Parser:
    def __init__(self, items: list[Item], span: Span, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise _too_deep(span)
        self.items, self.at, self.span, self.depth = items, 0, span, depth

    def peek(self) -> str:
        """The next item, past any space. Brackets and what they hold count as "("."""
        while self.at < len(self.items) and self.items[self.at].text in _GAPS:
            self.at += 1
        if self.at == len(self.items):
            return ""
        item = self.items[self.at]
        return "(" if isinstance(item, Bracketed) else item.text

    def take(self) -> Item:
        if not self.peek():
            raise self.unexpected()
        self.at += 1
        return self.items[self.at - 1]

    def unexpected(self) -> Unreadable:
        if not self.peek():
            last = self.items[-1] if self.items else None
            cause = f"something is missing after {last.span.text}" if last else "this is empty"
            return Unreadable(cause, last.span if last else self.span)
        text, span = self.items[self.at][:2]
        if re.fullmatch(r"\\[a-zA-Z]+", text):
            return Unreadable(
                f"{text} is not known: if it is a macro, supply it with --macros", span
            )
        return Unreadable(f"{span.text} was not expected here", span)

    def listing(self) -> Node:
        parts, separators = [self.relation()], ""
        while self.peek() in _SEPARATORS:
            separator = self.take()
            separators += separator.text
            parts.append(self.relation())
        return Node("list", separators, parts, covering(parts)) if separators else parts[0]

    def relation(self) -> Node:
        node = self.infix()
        while self.peek() in known.RELATIONS:
            sign, right = self.take().text, self.infix()
            node = Node("relation", sign, (node, right), covering((node, right)))
        return node

    def infix(self) -> Node:
        node = self.terms()
        while self.peek() in known.SET_OPERATORS:
            sign, right = self.take().text, self.terms()
            node = Node("infix", sign, (node, right), covering((node, right)))
        return node

    def terms(self) -> Node:
        if self.peek() in known.MARKS and self.following() in _SEPARATORS | {""}:
            return Node("mark", *self.leaf())
        terms = [self.signed() if self.peek() in known.ADDITIVE else self.row()]
        while self.peek() in known.ADDITIVE:
            terms.append(self.signed())
        if len(terms) == 1 and terms[0].kind != "signed":
            return terms[0]
        return Node("terms", "", terms, covering(terms))

    def following(self) -> str:
        return next((i.text for i in self.items[self.at + 1 :] if i.text not in _GAPS), "")

    def leaf(self) -> tuple[str, tuple[()], Span]:
        item = self.take()
        return item.text, (), item.span

    def signed(self) -> Node:
        sign = self.take()
        term = self.deeper(self.signed) if self.peek() in known.ADDITIVE else self.row()
        return Node("signed", sign.text, [term], sign.span.through(term.span or sign.span))

    def deeper(self, parse_part: Callable[[], Node]) -> Node:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise _too_deep(self.span)
        node = parse_part()
        self.depth -= 1
        return node

    def row(self) -> Node:
        factors: list[Node] = []
        while True:
            text = self.peek()
            expects = not factors or _is_operator(factors[-1])
            if text in ("∪", "∩") and expects:
                big = Node("operator", "⋃" if text == "∪" else "⋂", (), self.take().span)
                factors.append(self.scripts(big))
            elif text in known.ADDITIVE and factors and expects:
                factors.append(self.deeper(self.signed))
            elif text == "∣" and self.following() in ("_", "^") and not expects:  # F|_a^b
                span = covering([*factors, Node("mark", *self.leaf())])
                inside = factors[0] if len(factors) == 1 else Node("row", "", factors, span)
                factors = [self.scripts(Node("bracket", "[", [inside], span))]
            elif text in _ENDS_ROW:
                break
            elif text in known.MULTIPLICATIVE:
                if not factors or factors[-1].matches("operator", *known.MULTIPLICATIVE):
                    raise self.unexpected()
                factors.append(Node("operator", *self.leaf()))
            else:
                if text.isdigit() and factors and factors[-1].kind == "number":
                    raise Unreadable("two numbers stand side by side", self.items[self.at].span)
                if not expects and self.items[self.at - 1].text in _GAPS:
                    factors.append(Node("operator", SPACE, (), self.items[self.at - 1].span))
                factors.append(self.scripts(self.typed_name() or self.atom()))
        if not factors or factors[-1].matches("operator", *known.MULTIPLICATIVE):
            raise self.unexpected()
        return factors[0] if len(factors) == 1 else Node("row", "", factors, covering(factors))

    def touching(self, accepts: Callable[[Item], bool]) -> list[Item]:
        """The next items of a kind, as far as the source has no space between them."""
        run = list(takewhile(accepts, self.items[self.at : self.at + MAX_NAME]))
        return run[: 1 + len(list(takewhile(_touch, pairwise(run))))]

    def typed_name(self) -> Node | None:
        """Letters with no space between them that spell a function, as in Var(x) and y log p."""
        run = self.touching(_is_alphanumeric)
        if "".join(item.text for item in run) not in known.TYPED_CALLS:
            run = list(takewhile(lambda item: item.text.isalpha(), run))
        name, length = "".join(item.text for item in run), len(run)
        following = next(iter(self.items[self.at + length :][:1]), None)
        is_call = isinstance(following, Bracketed) and following.text in ("(", "[")
        is_word = is_call and (name in known.TYPED_CALLS or _CALLED_WORD.fullmatch(name))
        is_function = (
            name in known.TYPED_FUNCTIONS and following and following.text not in _ENDS_ROW
        )
        if not (is_word or is_function or name in known.ACRONYMS or _LONG_WORD.fullmatch(name)):
            return None
        self.at += length
        return Node("word", name, (), run[0].span.through(run[length - 1].span))

    def scripts(self, node: Node) -> Node:
        start = node.span or self.span
        while (text := self.peek()) in ("_", "^", "'", "!"):
            mark = self.take()
            script = Node("mark", "'", (), mark.span) if text in "'!" else self.script()
            span = start.through(self.items[self.at - 1].span)
            slot = 1 if text == "_" else 2
            if text == "!":
                node = Node("factorial", "", [node], span)
            elif node.matches("script", "") and node.args[slot] is EMPTY:
                parts = [*node.args[:slot], script, *node.args[slot + 1 :]]
                node = Node("script", "", parts, span)
            else:
                scripts = (script, EMPTY) if slot == 1 else (EMPTY, script)
                node = Node("script", "", (node, *scripts), span)
        return node

    def script(self) -> Node:
        """One that is not an expression, such as `<t` or `i•`, is a label made of its letters."""
        if self.peek() in known.MARKS:
            return Node("mark", *self.leaf())
        item = self.items[self.at] if self.peek() else None
        try:
            return self.argument()
        except Unreadable:
            if not isinstance(item, Bracketed) or not _is_label(item.items):
                raise
        marks = [
            Node("letter" if t.text.isalpha() else "mark", t.text, (), t.span) for t in item.items
        ]
        return Node("row", "", marks, item.span)

    def argument(self) -> Node:
        """As TeX takes one: a group or a single token."""
        if self.peek().isascii() and self.peek().isdigit():
            return Node("number", *self.leaf())
        if self.peek() == "(" and (item := self.items[self.at]).text == "{":
            assert isinstance(item, Bracketed)
            self.at += 1
            return _parse(item.items, item.span, self.depth + 1)
        return self.deeper(self.atom)

    def atom(self) -> Node:
        text = self.peek()
        if text == "(":
            item = self.take()
            assert isinstance(item, Bracketed)
            return self.bracketed(item)
        if (text.isascii() and text.isdigit()) or (text == "." and self.following().isdigit()):
            number = self.number()
            if self.peek() != "\\%":
                return number
            return Node("frac", "", (number, Node("number", "100")), self.take().span)
        if text[:1].isalpha() or text in ("∞", "∅", "𝟙", "𝟏", "𝟎", "♯"):
            return Node("letter", *self.leaf())
        if text in known.BIG_OPERATORS:
            return Node("operator", *self.leaf())
        if text in ("…", "•", "⊤"):
            return Node("mark", *self.leaf())
        if text in known.NAMED_FUNCTIONS:
            return Node("word", text[1:], (), self.take().span)
        if text.startswith(WORDS):
            return Node("word", " ".join(text.removeprefix(WORDS).split()), (), self.take().span)
        return self.command()

    def number(self) -> Node:
        run = self.touching(lambda item: item.text in tuple("0123456789.e-"))
        if _SCIENTIFIC.fullmatch(digits := "".join(item.text for item in run)):
            self.at += len(run)
            return Node("number", digits, (), run[0].span.through(run[-1].span))
        first = self.take()
        digits = first.text
        while self.at < len(self.items):
            text = self.items[self.at].text
            point = text == "." and "." not in digits and self.following().isdigit()
            if not point and not (text.isascii() and text.isdigit()):
                break
            digits += self.take().text
        if len(digits) > MAX_DIGITS:
            raise Unreadable(
                f"a number is longer than the limit of {MAX_DIGITS} digits", first.span
            )
        return Node("number", digits, (), first.span.through(self.items[self.at - 1].span))

    def command(self) -> Node:
        name = self.peek()
        styles = name in known.FONTS or name in known.UPRIGHT
        if not styles and name not in ("\\frac", "\\binom", "\\sqrt", *known.ACCENTS):
            raise self.unexpected()
        start = self.take().span
        if styles:
            node = self.styled(name)
        elif name in known.ACCENTS:
            node = _accented(self.argument(), known.ACCENTS[name])
        elif name == "\\sqrt":
            has_degree = self.peek() == "(" and self.items[self.at].text == "["
            degree = self.atom().args if has_degree else ()
            node = Node("root", "", (self.argument(), *degree))
        else:
            node = Node(name[1:], "", (self.argument(), self.argument()))
        return node.at(start.through(self.items[self.at - 1].span))

    def styled(self, command: str) -> Node:
        """Letters in a row make one name."""
        braced = self.peek() == "(" and self.items[self.at].text == "{"
        if command in known.SWITCHES and not braced:
            inside, self.at = self.items[self.at :], len(self.items)
        elif braced:
            inside = self.take().items  # type: ignore[union-attr]
        else:
            return _in_font(self.argument(), known.FONTS.get(command))
        pieces = [item.text for item in inside if item.text not in _GAPS]
        name = "".join(p[1:] if p in known.NAMED_FUNCTIONS else p for p in pieces)
        font = known.FONTS.get(command)
        if not re.fullmatch(r"[^\W\d_][^\W_]*([.-][^\W\d_]+)*\.?", name):
            return _in_font(_parse(inside, self.span, self.depth + 1), font)
        if font is None or (font == "BOLD" and len(name) > 2):
            return Node("word", name)
        if font == "BOLD":
            return _in_font(_parse(inside, self.span, self.depth + 1), font)
        return Node("letter", "".join(known.styled(character, font) for character in name))

    def bracketed(self, item: Bracketed) -> Node:
        if item.text.startswith(BEGIN):
            return self.environment(item)
        if item.text == "{" and not item.items:
            return (
                self.atom() if self.peek() not in _ENDS_ROW else Node("number", "1", (), item.span)
            )
        inside = _parse(item.items, item.span, self.depth + 1)
        if item.text != "{":
            return Node("bracket", item.text, [inside], item.span)
        # Braces do not print. Around a sum they group only if something is attached to them.
        if inside.kind == "terms" and self.peek() not in ("^", "_") and not self.stands_apart():
            raise Unreadable("braces group this sum, but nothing does in print", item.span)
        if inside.kind in ("terms", "row") or (
            inside.kind == "script" and inside.args[2] is not EMPTY
        ):
            return Node("bracket", "{", [inside], item.span)
        return inside.at(item.span) if inside.kind in ("frac", "binom") else inside

    def stands_apart(self) -> bool:
        """Whether the item just taken is a whole term, with no minus sign before it."""
        before = [i.text for i in self.items[: self.at - 1] if i.text not in _GAPS][-1:]
        return self.peek() in _ENDS_ROW and all(text in _ENDS_ROW - {"-"} for text in before)

    def environment(self, item: Bracketed) -> Node:
        name = item.text.removeprefix(BEGIN)
        if not name:
            return Node("bracket", "{", [_parse(item.items, item.span, self.depth + 1)], item.span)
        if name not in known.MATRICES:
            raise Unreadable(f"the environment {name} is not known", item.span)
        kind, rows = known.MATRICES[name], []
        for line in _split(item.items, "\\\\"):
            cells = _split(line, "&")
            if kind == "cases":
                cells = [cell for cell in map(_without_words, cells) if cell]
            if any(cells):
                parsed = [_parse(c, item.span, self.depth + 1) if c else EMPTY for c in cells]
                rows.append(Node("cells", "", parsed))
        if not rows:
            raise Unreadable("this is empty", item.span)
        return Node(kind, "", rows, item.span)


def _is_alphanumeric(item: Item) -> bool:
    return len(item.text) == 1 and item.text.isascii() and item.text.isalnum()


def _touch(pair: tuple[Item, Item]) -> bool:
    first, second = (item.span for item in pair)
    return first.end == second.start or first == second  # or one macro wrote both


def _is_operator(node: Node) -> bool:
    """Whether what follows is its operand, even if that begins with a sign."""
    if node.kind != "script":
        return node.kind == "operator" or node.matches("word", "exp", "argmin", "argmax")
    base = node.args[0]
    return base.kind == "operator" or (base.kind == "word" and base.text[-3:] in _EXTREMES)


def _is_label(items: Sequence[Item]) -> bool:
    return bool(items) and all(isinstance(item, Token) and item.text[0] != "\\" for item in items)


def _split(items: Sequence[Item], separator: str) -> list[list[Item]]:
    parts: list[list[Item]] = [[]]
    for item in items:
        if item.text == separator:
            parts.append([])
        elif parts[-1] or item.text not in _GAPS:
            parts[-1].append(item)
    return parts


def _without_words(cell: list[Item]) -> list[Item]:
    """A cell of a case distinction, without "if", "otherwise" and punctuation."""
    cell = [
        item
        for item in cell
        if not (item.text.startswith(WORDS) and _CASE_WORDS.fullmatch(item.text[len(WORDS) :]))
    ]
    while cell and cell[-1].text in (",", ".", ";", *_GAPS):
        cell.pop()
    return cell


def _in_font(node: Node, font: str | None) -> Node:
    if font is None:
        return Node("word", node.text, (), node.span) if node.kind == "letter" else node
    if node.kind in ("letter", "word") or node.matches("number", "0", "1"):
        return Node("letter", known.styled(node.text[0], font) + node.text[1:], (), node.span)
    if node.kind == "script":
        return node.with_args([_in_font(node.args[0], font), *node.args[1:]])
    return node.map(lambda part: _in_font(part, font))


def _accented(node: Node, accent: str) -> Node:
    if node.kind in ("letter", "word"):
        return Node(node.kind, node.text + accent, (), node.span)
    if node.kind == "script" and (node.args[2] is EMPTY or accent == known.ACCENTS["\\hat"]):
        return node.with_args([_accented(node.args[0], accent), *node.args[1:]])
    return Node("accent", accent, [node])
