"""Finds the formulas of Markdown, of notebooks and of reStructuredText."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from functools import cache
from textwrap import dedent

from markdown_it import MarkdownIt

from lossproof.errors import InputError
from lossproof.readers.collector import DISPLAYS, Collector
from lossproof.readers.formulas import Source, Span, Token, Unreadable
from lossproof.readers.tokens import MAX_TOKENS, PARAGRAPH, tokenise

MAX_NESTED_FENCES = 8
_INCLUDE = re.compile(
    r"""(?: \{%-?\s*include(?P<liquid>|_relative|_cached|-markdown)\s  # Jekyll and MkDocs
          | \{\{<\s*include\s | \{\{\#include\s  # Quarto and mdBook
          | --8<--\s | :::+\{include\} | \\(?:input|include)\{ )  # snippets, MyST and raw TeX
        \s*(?P<name>"[^"\n]*"|'[^'\n]*'|[^\s%>}]+)""",
    re.VERBOSE,
)
_CHILD = re.compile(r"""\{r\b.*\bchild *= *(.*)\}|\{r\b.*\n(?:#\|.*\n)*#\| *child: *(.*)""")
_QUOTED = re.compile(r"""["']([^"']+)["']""")
_AS_CODE = re.compile(r"^\s*:(literal|code):", re.MULTILINE)
_IN_PART = re.compile(r"^\s*:(start|end)-\w+:", re.MULTILINE)
_OPENER = re.compile(
    rf"""{_INCLUDE.pattern}
      | <!-- | <(?:pre|code|script|style)\b | \{{%-?\s*(?:math|m|highlight|comment)\b[^%\n]*%\}}
      | \{{math\}}` | \$` | `+ | \$\$ | \$(?=\S) | \$(?=\ [^$\n]*[\\^_=][^$\n]*\$)
      | \\\\?[(\[] | \\begin\{{(?:{DISPLAYS})\*?\}} | \\(?:re)?newcommand.* | \\.""",
    re.VERBOSE,
)
_CLOSERS = {"<!--": "-->", "{math}`": "`", "$`": "`$", "$$": "$$", "$": "$"}
_LABEL = re.compile(r"\s*(?:\{#([\w:.-]+)[^}\n]*\}|:eqlabel:`([^`\n]+)`)| *\(([\w:.-]+)\) *$", re.M)
_OPTIONS = re.compile(r"(?:\s*^[ \t]*:[\w-]+:.*$)*", re.MULTILINE)
_NAME_OPTION = re.compile(r":(?:label|name):\s*(\S+)")
_PROSE_FENCE = re.compile(
    r"\{(prf:\w+|admonition|note|tip|hint|important|warning|caution|attention|dropdown|margin"
    r"|sidebar|exercise|solution|proof|theorem|lemma|definition|example|seealso|danger|error"
    r"|tab-set|tab-item|card|grid|toggle|div|container|topic|figure|epigraph|only)\b"
)
_FRONT_MATTER = re.compile(r"---\n.*?\n---\n", re.DOTALL)
_LINK_TARGET = re.compile(r"\]\([^()\s]*\)|[\[\]*]")
_HEADING = re.compile(r"^#+ .*(?=\n)", re.MULTILINE)
_QUOTE_MARKS = re.compile(r"^(?: {0,3}>)+", re.MULTILINE)
_DIRECTIVE = re.compile(r"\s*lossproof:\s*(.*?)\s*$", re.MULTILINE)
_ESCAPES = {"\\_": "_", "\\*": "*", PARAGRAPH: " "}


def read_markdown(source: Source, collector: Collector) -> None:
    front = _FRONT_MATTER.match(source.text)
    start = front.end() if front else 0
    _macros_in(Span(source, 0, start), collector)
    _blocks(Span(source, start, len(source.text)), collector, MAX_NESTED_FENCES)


def read_notebook(source: Source, collector: Collector) -> None:
    try:
        cells = [(c["cell_type"], "".join(c["source"])) for c in json.loads(source.text)["cells"]]
    except (ValueError, KeyError, TypeError, RecursionError):
        raise InputError(
            f"{source.file} is not a Jupyter notebook: JSON with a list of cells"
        ) from None
    for number, (kind, text) in enumerate(cells, 1):
        if kind == "markdown":
            cell = Source(source.file, re.sub("\r\n?", "\n", text).replace("\0", " "), number)
            _blocks(Span(cell, 0, len(cell.text)), collector, MAX_NESTED_FENCES)
            collector.prose("\n")


@cache
def _block_parser() -> MarkdownIt:
    return MarkdownIt("commonmark", {"html": False}).disable(["inline", "text_join"])


def _blocks(span: Span, collector: Collector, fences_left: int) -> None:
    """Text, with the blocks of code in it left out."""
    source, position = span.source, span.start
    starts = source.line_starts[span.line - 1 :]
    for block in _block_parser().parse(dedent(span.text)):
        if block.type not in ("fence", "code_block") or not block.map:
            continue
        first, last = block.map
        position = _text(Span(source, position, starts[first]), span.end, collector)
        if position > starts[first]:
            continue  # an indented row of a display
        position, info = min(starts[last], span.end), block.info.strip()
        inside = starts[first + 1], starts[min(last, first + 1 + block.content.count("\n"))]
        body = Span(source, min(inside[0], position), min(inside[1], position))
        if info in ("math", "{math}", "{=latex}", "{=tex}"):
            _directive_body(body, collector)
        elif info.startswith("{include}"):
            line = Span(source, starts[first], body.start)
            _include_directive(info.removeprefix("{include}"), body.text, line, collector)
        elif child := _CHILD.match(f"{info}\n{body.text}"):
            listed = child[1] or child[2]
            for name in _QUOTED.findall(listed) or [listed]:
                _include(name.strip(), Span(source, starts[first], body.start), collector)
        elif info == "{eval-rst}":
            read_restructured_text(body, collector)
        elif _PROSE_FENCE.match(info) and fences_left:
            collector.prose(f" {info} ")
            _blocks(body, collector, fences_left - 1)
    _text(Span(source, position, span.end), span.end, collector)


def _include(name: str, at: Span, collector: Collector) -> None:
    includes, names = collector.includes, [f"{name}.tex", name] if at.text[0] == "\\" else [name]
    is_rooted = name.startswith(("/", "_includes/"))
    try:
        # A template that is not in the project comes with the site's theme.
        find = includes.find if name.endswith(".html") else includes.require
        if path := find([own.lstrip("/") for own in names], at, is_rooted):
            includes.follow(path, at)
    except Unreadable as fault:
        collector.fault(fault)


def _include_directive(name: str, options: str, at: Span, collector: Collector) -> None:
    """Of MyST or rst. A name in angle brackets is one of docutils' own tables of characters."""
    if _AS_CODE.search(options) or name.strip().startswith("<"):
        return
    if _IN_PART.search(options):
        collector.fault(Unreadable("only a whole file is followed, and this is part of one", at))
    else:
        _include(name.strip(), at, collector)


def _closer(opener: str) -> str | None:
    if opener in _CLOSERS:
        return _CLOSERS[opener]
    if opener[0] == "`":
        return opener
    if opener[0] == "<":
        return f"</{opener[1:]}>"
    if opener[0] == "{":
        return "end" + re.findall(r"\w+", opener)[0]
    if opener.startswith("\\begin"):
        return opener.replace("begin", "end", 1)
    return {"(": opener[:-1] + ")", "[": opener[:-1] + "]"}.get(opener.lstrip("\\"))


def _text(span: Span, limit: int, collector: Collector) -> int:
    """Read what opens within the span, which may close as late as `limit`. Returns the end."""
    source, text, position = span.source, span.source.text, span.start
    unclosed: set[str] = set()
    while match := _OPENER.search(text, position, span.end):
        collector.prose(_words(text[position : match.start()]))
        opener, position = match[0], match.end()
        if name := match["name"]:
            folder = "_includes/" if match["liquid"] in ("", "_cached") else ""
            _include(folder + name.strip("\"'"), Span(source, *match.span()), collector)
            continue
        if (closer := _closer(opener)) is None:
            collector.prose(f" {opener}")
            _macros_in(Span(source, *match.span()), collector)
            continue
        reach = limit if opener[0] in "<{" else min(limit, position + 2 * MAX_TOKENS)
        if (end := -1 if closer in unclosed else text.find(closer, position, reach)) < 0:
            unclosed |= {closer} if reach == limit else set()
            if opener == "$$" or opener.startswith("\\begin"):
                cause = f"this formula has no closing {closer}"
                collector.fault(Unreadable(cause, Span(source, *match.span())))
        elif _is_pair(opener, text, position, end):
            whole = Span(source, match.start(), end + len(closer))
            position = _enclosed(opener, Span(source, position, end), whole, collector)
    collector.prose(_words(text[position : span.end]))
    return max(position, span.end)


def _words(text: str) -> str:
    """A heading is no part of the sentence that follows it."""
    return _LINK_TARGET.sub("", _HEADING.sub(r"\g<0>. ", text))


def _is_pair(opener: str, text: str, start: int, end: int) -> bool:
    """Prices are not mathematics, nor are escaped brackets, and a span stays in its paragraph."""
    if opener == "$" and (text[end + 1 : end + 2].isdigit() or _is_price(text[start:end])):
        return False
    if opener == "\\[" and not re.search(r"[\\^_=]", text[start:end]):
        return False
    short = opener[0] == "`" or opener[-1] in "(`" or opener == "$"
    return not short or text.find("\n\n", start, end) < 0


def _is_price(inside: str) -> bool:
    return inside[:1].isdigit() and inside[-1].isspace() and not re.search(r"[\\^_=]", inside)


def _enclosed(opener: str, inside: Span, whole: Span, collector: Collector) -> int:
    text = whole.source.text
    if opener == "<!--":
        _comments(inside, collector)
    if opener[0] in "<`" or "highlight" in opener or "comment" in opener:
        return whole.end
    if opener.startswith("{%"):
        inside = inside._replace(end=max(inside.start, text.rfind("{%", inside.start, inside.end)))
    alone = not whole.whole_line[: whole.column - 1].strip(" \t>") and not re.match(
        r" *[^\s{(:\\]", text[whole.end : whole.end + 80]
    )
    if opener == "$$":  # kramdown writes inline mathematics this way too
        display = alone or "\n" in inside.text or "\\\\" in inside.text
    else:
        display = opener.endswith("[") or opener.startswith("\\begin") or "math" in opener[2:]
    label = _LABEL.match(text, whole.end) if display else None
    tokens = _tokens(whole if opener.startswith("\\begin") else inside)
    collector.formula(tokens, whole, display, label[label.lastindex or 0] if label else "")
    return label.end() if label else whole.end


def _tokens(span: Span) -> Iterator[Token]:
    marks = set()
    if span.whole_line.lstrip().startswith(">"):
        quotes = _QUOTE_MARKS.finditer(span.source.text, span.start, span.end)
        marks = {at for quote in quotes for at in range(*quote.span())}
    for token in tokenise(span):
        if token.span.start not in marks:
            yield Token(_ESCAPES.get(token.text, token.text), token.span)


def _comments(span: Span, collector: Collector) -> None:
    if _DIRECTIVE.match(span.source.text, span.start, span.end):
        for match in _DIRECTIVE.finditer(span.source.text, span.start, span.end):
            collector.comment(Span(span.source, *match.span(1)))


def _macros_in(span: Span, collector: Collector) -> None:
    try:
        collector.macros.learn(Source(span.source.file, span.text))
    except Unreadable as fault:
        collector.fault(Unreadable(fault.cause, span))


def _directive_body(body: Span, collector: Collector) -> None:
    """Options, then displays with blank lines between them."""
    options = _OPTIONS.match(body.source.text, body.start, body.end)
    assert options
    name = _NAME_OPTION.search(options[0])
    pattern = r"(?s)\S.*" if "\\begin" in body.text else r"\S.*(?:\n[ \t]*\S.*)*"
    for match in re.compile(pattern).finditer(body.source.text, options.end(), body.end):
        span = Span(body.source, *match.span())
        collector.formula(_tokens(span), span, True, name[1] if name else "")


_REST = re.compile(
    r"""^(?P<indent>[ \t]*)(?:\.\.[ ]+(?:(?P<directive>[\w:-]+)::|(?P<comment>))|\.\.$)
      | (?P<literal>::[ ]*$) | :math:`(?P<role>[^`]+)` | ``[^\n]+?``(?!`)""",
    re.VERBOSE | re.MULTILINE,
)
_REST_CODE = re.compile(
    r"code|code-block|sourcecode|parsed-literal|doctest|test\w+|plot|raw|ipython"
)


def read_restructured_text(whole: Span, collector: Collector) -> None:
    source, text, position = whole.source, whole.source.text, whole.start
    while match := _REST.search(text, position, whole.end):
        collector.prose(text[position : match.start()])
        position, directive = match.end(), match["directive"]
        if match["role"]:
            span = Span(source, *match.span("role"))
            collector.formula(_tokens(span), span, False)
        elif (
            directive
            and directive not in ("math", "include")
            and not _REST_CODE.fullmatch(directive)
        ):
            collector.prose(f" {directive} ")
        elif not match[0].startswith("``"):
            line = Span(source, match.start(), position).whole_line
            deeper = rf".*(?:\n(?:[ \t]*$|[ \t]{{{len(line) - len(line.lstrip()) + 1},}}.*))*"
            block = re.compile(deeper, re.MULTILINE).match(text, position, whole.end)
            assert block
            body, position = Span(source, *block.span()), block.end()
            if directive == "math":
                _directive_body(body, collector)
            elif directive == "include":
                name, _, options = body.text.partition("\n")
                _include_directive(name, options, Span(source, *match.span()), collector)
            elif match["comment"] is not None:
                _comments(body, collector)
    collector.prose(text[position : whole.end])
