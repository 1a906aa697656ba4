"""Definitions that documents take as known. Only those on which all authors agree are here."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial

from lossproof.proofreading.context.declarations import Declarations
from lossproof.proofreading.context.premises import Premise, Values
from lossproof.proofreading.context.sorts import NUMBER, Sorting, is_capital
from lossproof.proofreading.printing import show
from lossproof.proofreading.reading.calls import indicator
from lossproof.proofreading.reading.ellipses import DOTS
from lossproof.proofreading.reading.rows import interpret
from lossproof.proofreading.reading.usage import survey
from lossproof.proofreading.terms import (
    ONE,
    at,
    builtin,
    call,
    free,
    name_of,
    names,
    parts,
    quotient,
    substitute,
    symbol,
)
from lossproof.readers.chains import chains
from lossproof.readers.formulas import Formula, Source, Span
from lossproof.readers.syntax import EMPTY, Node
from lossproof.readers.tokens import tokenise
from lossproof.readers.vocabulary import ACCENTS, plain_letter

_UNIVARIATE = r"\mathcal{N}(x; m, v)"
_MULTIVARIATE = r"\mathcal{N}(x; m, S)"
_SIGMA = r"\sigma(x)"
_INVERSE = r"\begin{pmatrix} a & b \\ c & d \end{pmatrix}^{-1}"
_BAR = ACCENTS["\\bar"]
_BETA = r"\frac{\Gamma(a) \Gamma(b)}{\Gamma(a + b)}"
_DEFINITIONS = {
    _MULTIVARIATE: r"\frac{1}{\sqrt{\det(2 \pi S)}} \exp(-\frac{1}{2} (x - m)^T S^{-1} (x - m))",
    _UNIVARIATE: r"\frac{1}{\sqrt{2 \pi v}} \exp(-\frac{(x - m)^2}{2 v})",
    _INVERSE: r"\frac{1}{a d - b c} \begin{pmatrix} d & -b \\ -c & a \end{pmatrix}",
    r"\Pr(x > t)": r"1 - \Pr(x \le t)",
    r"\Pr(x \ge t)": r"1 - \Pr(x < t)",
    _SIGMA: r"\frac{1}{1 + \exp(-x)}",
    r"\mathrm{sigmoid}(x)": r"\frac{1}{1 + \exp(-x)}",
    r"\mathrm{softplus}(x)": r"\log(1 + \exp(x))",
    r"\mathrm{logit}(x)": r"\log \frac{x}{1 - x}",
    r"\mathrm{ReLU}(x)": r"\max(0, x)",
    r"\mathrm{B}(a, b)": _BETA,
    **{
        rf"\mathrm{{{name}}}({arguments})": formula
        for family, arguments, formula in (
            ("Bet Beta", "x; a, b", rf"\frac{{x^{{a - 1}} \cdot (1 - x)^{{b - 1}}}}{{{_BETA}}}"),
            ("Bin Binomial", "x; n, r", r"\binom{n}{x} r^x \cdot (1 - r)^{n - x}"),
            ("Bern Bernoulli", "x; r", r"r^x \cdot (1 - r)^{1 - x}"),
            ("Poiss Pois Poisson", "x; r", r"\frac{r^x \exp(-r)}{x!}"),
        )
        for name in family.split()
    },
}


@cache
def _tabulated() -> dict[str, Premise]:
    found = {}
    for name, formula in _DEFINITIONS.items():
        text = f"{name} = {formula}"
        span = Span(Source("", text), 0, len(text))
        (chain,) = chains(Formula(tuple(tokenise(span)), span, True))
        trees = [side.tree for side in chain.sides if isinstance(side.tree, Node)]
        usage = survey([Node("row", "", trees[:1]), *trees])
        old, new = (interpret(tree, usage, usage, span) for tree in trees)
        found[name] = usual(old, new, free(old))
    return found


def usual(old: Node, new: Node, variables: frozenset[Node] = frozenset()) -> Premise:
    return Premise(old, new, variables, f"the usual meaning of {show(old)}")


def customary_premises(claims: Sequence[Node], known: Declarations) -> list[Premise]:
    """Those for a document with these formulas."""

    def has_matrix(values: Values, letters: str) -> bool:
        form = Sorting(known.matrices, known.numbers).form
        return any(form(values[symbol(letter)]) != NUMBER for letter in letters)

    def has_variance(values: Values) -> bool:
        # Some authors write the standard deviation in that place.
        return not has_matrix(values, "xmv") and not values[symbol("v")].text.startswith("σ")

    def has_no_blocks(values: Values) -> bool:
        has_capital = any(is_capital(value.text) for value in values.values())
        return not has_capital and not has_matrix(values, "abcd") and DOTS not in values.values()

    table = dict(_tabulated())
    table[_INVERSE] = replace(table[_INVERSE], accepts=has_no_blocks)
    table[_UNIVARIATE] = replace(table[_UNIVARIATE], accepts=has_variance)
    table[_MULTIVARIATE] = replace(
        table[_MULTIVARIATE], accepts=lambda values: has_matrix(values, "S")
    )
    found = [p for p in table.values() if name_of(p.old) != "σ" or known.has_sigmoid]
    defined = {name_of(claim.args[0]) for claim in claims if claim.matches("relation", "=", "≔")}
    if known.has_kronecker and "δ_##" not in defined | known.random:
        found.append(kronecker())
    return [*_sample_means(claims, known), *_primes(claims), *_softmaxes(claims), *found]


def sigmoid() -> Premise:
    return _tabulated()[_SIGMA]


def _sample_means(claims: Sequence[Node], known: Declarations) -> Iterator[Premise]:
    """x̄ is the mean of the x_i, if every sum over them has the same plain range."""
    ranges: dict[str, set[Node]] = {}
    for total in parts(claims, "sum"):
        for entry in parts(total.args[3:], "symbol"):
            if entry.args == total.args[:1] and total.args[1] == ONE:
                ranges.setdefault(entry.text, set()).add(total.args[2])
    for mean in dict.fromkeys(node for node in parts(claims, "symbol") if node.text[1:] == _BAR):
        if len(counts := ranges.get(name := mean.text[0] + "_#", set())) == 1:
            (count,), index = counts, symbol("i")
            is_unusual = mean.text in known.unusual or known.has_batches
            if count.kind not in ("symbol", "number") or is_unusual:
                continue
            yield usual(
                mean.at(None),
                quotient(Node("sum", "", (index, ONE, count, symbol(name, index))), count),
            )


def _primes(claims: Sequence[Node]) -> Iterator[Premise]:
    """f′(x) is the slope of f at x. That is d/dx f(x) unless f itself has an x in it."""
    x, running = symbol("x"), symbol("ξ̣")
    calls = (node for node in parts(claims, "apply") if len(node.args) == 2)
    equations = [claim.args for claim in claims if claim.matches("relation", "=", "≔")]
    written = map(name_of, calls)
    orders = (name[: len(name) - k] for name in written for k in range(name.count("′")))
    for name in dict.fromkeys(orders):
        if not name.endswith("′") or "#" in name:
            continue
        own = {
            left.args[1]
            for left, _ in equations
            if left.kind == "apply" and name_of(left).rstrip("′") == name.rstrip("′")
        }

        def is_plain(values: Values, own: set[Node] = own) -> bool:
            point = values[x]
            return point.kind == "symbol" and (point == running or own <= {point})

        old, variables = call(name, x), frozenset([x])
        slope = Node("derivative", "", (running, call(name[:-1], running)))
        yield replace(usual(old, substitute(slope, {running: x}), variables), accepts=is_plain)
        elsewhere = usual(old, at(running, x, slope), variables)
        yield replace(elsewhere, accepts=partial(_is_not, is_plain))


def _is_not(accepts: Callable[[Values], bool], values: Values) -> bool:
    return not accepts(values)


def _softmaxes(claims: Sequence[Node]) -> Iterator[Premise]:
    j, k = symbol("j"), symbol("k")
    used = frozenset().union(*map(names, claims))
    for vector in dict.fromkeys(entry.args[0] for entry in parts(claims, "entry")):
        if name_of(vector) == "softmax" and vector.args[1].kind == "symbol" and not vector.text:
            letter = vector.args[1].text
            name = next((n for n in (f"{letter}_#", f"{plain_letter(letter)}_#") if n in used), "")
            if name and not vector.args[1].args:
                own, each = (builtin("exp", symbol(name, index)) for index in (j, k))
                value = quotient(own, Node("over", "sum", (k, EMPTY, each)))
                yield usual(Node("entry", "", (vector, j)), value, frozenset([j]))


def kronecker() -> Premise:
    i, j = symbol("i"), symbol("j")
    value = indicator(Node("relation", "=", (i, j)))
    return usual(symbol("δ_##", i, j), value, frozenset([i, j]))
