"""LaTeX as tokens, and a stream of them from which arguments can be taken."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from lossproof.readers.formulas import Span, Token, Unreadable

_TOKEN = re.compile(
    r"""(?P<comment>%[^\n]*)
      | (?P<verbatim>\\begin\{(?P<name>[vV]erbatim\*?|lstlisting|minted|comment|filecontents\*?)\}
            .*?(?:\\end\{(?P=name)\}|\Z)
          | \\(?:verb\*?|lstinline)(?P<mark>[^\w\s{[])[^\n]*?(?:(?P=mark)|$)
          | \\(?:url|href|lstinline)\{[^{}\n]*\})
      | (?P<paragraph>\n[ \t]*\n\s*)
      | (?P<space>[^\S\n]+|\n)
      | \\[a-zA-Z]+ | \\. | .""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
DIRECTIVE = re.compile(r"%+\s*lossproof\s*:\s*", re.IGNORECASE)
MAX_TOKENS = 20_000  # of one formula, or one argument
PARAGRAPH = "\\par"


def tokenise(span: Span) -> Iterator[Token]:
    """Code and comments are left out, except that a `lossproof:` comment is one token."""
    source = span.source
    for match in _TOKEN.finditer(source.text, span.start, span.end):
        kind, text = match.lastgroup, match[0]
        if kind == "verbatim" or (kind == "comment" and not DIRECTIVE.match(text)):
            continue
        if kind == "space":
            text = " "
        elif kind == "paragraph":
            text = PARAGRAPH
        yield Token(text, Span(source, match.start(), match.end()))


def spelled(tokens: Iterable[Token]) -> str:
    return "".join(token.text for token in tokens)


class Stream:
    """Tokens that are yet to be read. More can be put in front."""

    def __init__(self, tokens: Iterable[Token]) -> None:
        self._reversed = list(tokens)[::-1]
        self.last: Token = self._reversed[-1] if self._reversed else None  # type: ignore[assignment]

    def __bool__(self) -> bool:
        return bool(self._reversed)

    def push(self, tokens: list[Token]) -> None:
        self._reversed += reversed(tokens)

    def peek(self) -> str:
        return self._reversed[-1].text if self._reversed else ""

    def spells(self, text: str) -> bool:
        """Whether the next tokens begin with this text."""
        return spelled(self._reversed[: -len(text) - 1 : -1]).startswith(text)

    def pop(self) -> Token:
        if not self._reversed:
            raise Unreadable("the formula ends too soon", self.last.span)
        self.last = self._reversed.pop()
        return self.last

    def accept(self, text: str) -> bool:
        """Take this token if it is the next one apart from spaces."""
        at = len(self._reversed) - 1
        while at >= 0 and self._reversed[at].text == " ":
            at -= 1
        if at < 0 or self._reversed[at].text != text:
            return False
        self.last = self._reversed[at]
        del self._reversed[at:]
        return True

    def until(self, closer: str) -> list[Token]:
        """The tokens before `closer`, which is taken too. Braces hide it."""
        opener, depth = self.last, 0
        found: list[Token] = []
        while self._reversed and len(found) < MAX_TOKENS:
            token = self.pop()
            if token.text == closer and depth == 0:
                return found
            depth += (token.text == "{") - (token.text == "}")
            found.append(token)
        self.push(found)
        raise Unreadable(f"{opener.text} has no closing {closer}", opener.span)

    def argument(self) -> list[Token]:
        if self.accept("{"):
            return self.until("}")
        self.skip_spaces()
        return [self.pop()]

    def optional(self) -> list[Token] | None:
        return self.until("]") if self.accept("[") else None

    def skip_spaces(self) -> None:
        while self.peek() == " ":
            self.pop()

    def drop_within(self, span: Span) -> None:
        """Forget the next tokens that come from this span, such as a macro's unread expansion."""
        while self._reversed:
            source, start, _ = self._reversed[-1].span
            if source is not span.source or start >= span.end:
                return
            self._reversed.pop()
