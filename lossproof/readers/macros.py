"""The author's macros: their definitions, and their expansion within stated limits."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

from lossproof.readers.formulas import Source, Span, Token, Unreadable
from lossproof.readers.tokens import Stream, spelled, tokenise

MAX_EXPANSION = 20_000  # tokens that macros may put into one formula, or one stretch of prose
MAX_TOTAL_EXPANSION = 2_000_000  # and into one document
ORIGINAL = "\0"  # after a name: LaTeX's own meaning, whatever the name is later defined to be

# Those of widely used packages and of common custom. A document's own definition comes first.
_CUSTOMARY = r"""
\def\R{\mathbb{R}} \def\RR{\mathbb{R}} \def\E{\mathbb{E}} \def\EE{\mathbb{E}}
\def\argmax{\arg\max} \def\argmin{\arg\min} \def\KL{\mathrm{KL}} \def\Var{\mathrm{Var}}
\def\Cov{\mathrm{Cov}} \def\tr{\mathrm{tr}} \def\Tr{\mathrm{tr}} \def\diag{\mathrm{diag}}
\def\rank{\mathrm{rank}} \def\sign{\mathrm{sign}} \def\softmax{\mathrm{softmax}}
\def\abs#1{\left|#1\right|} \def\norm#1{\left\|#1\right\|} \def\dd{\mathrm{d}}
\def\nicefrac#1#2{\frac{#1}{#2}} \def\sfrac#1#2{\frac{#1}{#2}}
\def\qty{} \def\vb#1{\mathbf{#1}} \def\grad{\nabla} \def\expval#1{\langle #1\rangle}
\def\ensuremath#1{#1} \def\xspace{} \def\protect{} \def\relax{}
"""


class Macro(NamedTuple):
    body: tuple[Token, ...]
    ends: tuple[str, ...] = ()  # for each parameter, the token that ends it, if any
    default: tuple[Token, ...] | None = None  # of the first, if it is optional
    opener: str = ""  # the token that must come before the first
    starred: bool = False  # whether a star and a size may follow the name


class Macros:
    def __init__(self) -> None:
        self.defined: dict[str, Macro] = {}
        self.spent = self.total = 0

    @classmethod
    def customary(cls) -> Macros:
        macros = cls()
        macros.defined.update(_customary())
        return macros

    def learn(self, source: Source) -> None:
        """Take the definitions in a file, and nothing else."""
        stream = Stream(tokenise(Span(source, 0, len(source.text))))
        while stream:
            if (token := stream.pop()).text in _DEFINERS:
                _DEFINERS[token.text](self, stream)

    def expanded(self, tokens: Iterable[Token]) -> tuple[Token, ...]:
        stream, found = Stream(tokens), []
        self.spent = 0
        while stream:
            if not self.apply(token := stream.pop(), stream):
                found.append(Token(token.text.removesuffix(ORIGINAL), token.span))
        return tuple(found)

    def apply(self, token: Token, stream: Stream) -> bool:
        """If the token defines a macro or uses one, carry that out on the stream."""
        name = token.text
        if name[0] != "\\":
            return False
        if name in _DEFINERS:
            _DEFINERS[name](self, stream)
            return True
        if name in ("\\begin", "\\end") and stream.accept("{"):
            opener, inside = stream.last, stream.until("}")
            if (name := f"{name}{{{spelled(inside)}}}") not in self.defined:
                stream.push([opener, *inside, stream.last])
        if name not in self.defined:
            return False
        self._expand(self.defined[name], token, stream)
        return True

    def _expand(self, macro: Macro, use: Token, stream: Stream) -> None:
        arguments = _arguments(macro, use, stream)
        span = use.span.through(stream.last.span) if arguments else use.span
        found: list[Token] = []
        body = iter(macro.body)
        for token in body:
            if token.text == "#":
                token = next(body, token)
                if token.text in "123456789"[: len(arguments)]:
                    found += arguments[int(token.text) - 1]
                    if len(found) > MAX_EXPANSION:
                        break
                    continue
            found.append(Token(token.text, span))
        self.spent += len(found) + 1
        self.total += len(found) + 1
        for spent, limit in (self.spent, MAX_EXPANSION), (self.total, MAX_TOTAL_EXPANSION):
            if spent > limit:
                raise Unreadable(f"{use.text} expands past the limit of {limit:,} tokens", use.span)
        stream.push(found)


def _arguments(macro: Macro, use: Token, stream: Stream) -> list[list[Token]]:
    if macro.starred and not stream.accept("*"):
        stream.optional()
    if macro.opener and not stream.accept(macro.opener):
        raise Unreadable(f"{use.text} must be followed by {macro.opener}", use.span)
    arguments = []
    if macro.default is not None:
        given = stream.optional()
        arguments.append(
            [Token(t.text, use.span) for t in macro.default] if given is None else given
        )
    for end in macro.ends[len(arguments) :]:
        arguments.append(stream.until(end) if end else stream.argument())
    return arguments


def _name(stream: Stream) -> str:
    stream.accept("*")
    name = spelled(stream.argument()).strip()
    while stream.peek() == "@" or ("@" in name and stream.peek().isalpha()):
        name += stream.pop().text  # a package's private name, which no formula can use
    return name


def _signature(stream: Stream) -> Macro:
    count, default = spelled(stream.optional() or []).strip(), stream.optional()
    ends = ("",) * (int(count) if count in tuple("123456789") else 0)
    return Macro(tuple(stream.argument()), ends, None if default is None else tuple(default))


def _new_command(macros: Macros, stream: Stream) -> None:
    name = _name(stream)
    macros.defined[name] = _signature(stream)


def _provide_command(macros: Macros, stream: Stream) -> None:
    name, macro = _name(stream), _signature(stream)
    if macros.defined.get(name) is _customary().get(name):
        macros.defined[name] = macro


def _document_command(macros: Macros, stream: Stream) -> None:
    """Of the many kinds of argument, only `m` is read. Other such macros stay unknown."""
    name, kinds = _name(stream), spelled(stream.argument()).replace(" ", "")
    body = tuple(stream.argument())
    if set(kinds) <= {"m"}:
        macros.defined[name] = Macro(body, ("",) * len(kinds))


def _new_environment(macros: Macros, stream: Stream) -> None:
    name = _name(stream)
    macros.defined[f"\\begin{{{name}}}"] = _signature(stream)
    macros.defined[f"\\end{{{name}}}"] = Macro(tuple(stream.argument()))


def _def(macros: Macros, stream: Stream) -> None:
    name = _name(stream)
    opener, *parameters = spelled(stream.until("{")).replace(" ", "").split("#")
    ends = tuple(parameter[1:] for parameter in parameters)
    macros.defined[name] = Macro(tuple(stream.until("}")), ends, opener=opener)


def _let(macros: Macros, stream: Stream) -> None:
    name = _name(stream)
    stream.accept("=")
    stream.skip_spaces()
    meaning = stream.pop()
    original = Macro((Token(meaning.text + ORIGINAL, meaning.span),))
    macros.defined[name] = macros.defined.get(meaning.text, original)


def _written(text: str, span: Span) -> list[Token]:
    return [Token(token.text, span) for token in tokenise(Span(Source("", text), 0, len(text)))]


def _operator(macros: Macros, stream: Stream) -> None:
    name, word, span = _name(stream), stream.argument(), stream.last.span
    macros.defined[name] = Macro((*_written("\\operatorname{", span), *word, Token("}", span)))


def _paired_delimiter(macros: Macros, stream: Stream) -> None:
    name, left, right = _name(stream), spelled(stream.argument()), spelled(stream.argument())
    body = _written(f"\\left{left} #1\\right{right}", stream.last.span)
    macros.defined[name] = Macro(tuple(body), ("",), starred=True)


_DEFINERS: dict[str, Callable[[Macros, Stream], None]] = {
    **dict.fromkeys(("\\newcommand", "\\renewcommand", "\\DeclareRobustCommand"), _new_command),
    **dict.fromkeys(("\\newenvironment", "\\renewenvironment"), _new_environment),
    **dict.fromkeys(("\\def", "\\gdef", "\\edef"), _def),
    **dict.fromkeys(("\\NewDocumentCommand", "\\DeclareDocumentCommand"), _document_command),
    "\\providecommand": _provide_command,
    "\\let": _let,
    "\\DeclareMathOperator": _operator,
    "\\DeclarePairedDelimiter": _paired_delimiter,
}


@cache
def _customary() -> dict[str, Macro]:
    macros = Macros()
    macros.learn(Source("", _CUSTOMARY))
    return macros.defined
