"""Definitions that documents take as known. Only those on which all authors agree are here."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

from lossproof.proofreading.declarations import NORMAL, Declarations
from lossproof.proofreading.premises import Premise, Values
from lossproof.proofreading.printing import show
from lossproof.proofreading.rows import interpret
from lossproof.proofreading.sorts import NUMBER, Sorting
from lossproof.proofreading.terms import ONE, call, free, name_of, parts, quotient, symbol
from lossproof.proofreading.usage import survey
from lossproof.readers.chains import chains
from lossproof.readers.formulas import Formula, Source, Span
from lossproof.readers.syntax import EMPTY, Node
from lossproof.readers.tokens import tokenise
from lossproof.readers.vocabulary import ACCENTS

_UNIVARIATE = r"\mathcal{N}(x; m, v)"
_MULTIVARIATE = r"\mathcal{N}(x; m, S)"
_BAR = ACCENTS["\\bar"]
_BETA = r"\frac{\Gamma(a) \Gamma(b)}{\Gamma(a + b)}"
_DEFINITIONS = {
    _MULTIVARIATE: r"\frac{1}{\sqrt{\det(2 \pi S)}} \exp(-\frac{1}{2} (x - m)^T S^{-1} (x - m))",
    _UNIVARIATE: r"\frac{1}{\sqrt{2 \pi v}} \exp(-\frac{(x - m)^2}{2 v})",
    r"\sigma(x)": r"\frac{1}{1 + \exp(-x)}",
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
        found[name] = _usual(old, new, free(old))
    return found


def _usual(old: Node, new: Node, variables: frozenset[Node] = frozenset()) -> Premise:
    return Premise(old, new, variables, f"the usual meaning of {show(old)}")


def customary_premises(claims: Sequence[Node], known: Declarations) -> list[Premise]:
    """Those for a document with these formulas."""

    def has_matrix(values: Values, letters: str) -> bool:
        form = Sorting(known.matrices, known.numbers).form
        return any(form(values[symbol(letter)]) != NUMBER for letter in letters)

    def has_variance(values: Values) -> bool:
        # Some authors write the standard deviation in that place.
        return not has_matrix(values, "xmv") and not values[symbol("v")].text.startswith("σ")

    table = dict(_tabulated())
    table[_UNIVARIATE] = replace(table[_UNIVARIATE], accepts=has_variance)
    table[_MULTIVARIATE] = replace(
        table[_MULTIVARIATE], accepts=lambda values: has_matrix(values, "S")
    )
    found = [p for p in table.values() if name_of(p.old) != "σ" or known.has_sigmoid]
    return [*_sample_means(claims, known), *_primes(claims), *found]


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
            if count.kind not in ("symbol", "number") or mean.text in known.unusual:
                continue
            yield _usual(
                mean.at(None),
                quotient(Node("sum", "", (index, ONE, count, symbol(name, index))), count),
            )


def _primes(claims: Sequence[Node]) -> Iterator[Premise]:
    """f′ is the derivative of f."""
    x = symbol("x")
    for name in dict.fromkeys(
        name_of(node) for node in parts(claims, "apply") if len(node.args) == 2
    ):
        if name.endswith("′") and "#" not in name:
            yield _usual(
                call(name, x), Node("derivative", "", (x, call(name[:-1], x))), frozenset([x])
            )


def moments(variable: Node, law: Node) -> Iterator[tuple[Node, Node]]:
    """What `variable ∼ law` says of its mean and its variance."""
    if name_of(law) in NORMAL and law.text == "," and variable.kind == "symbol":
        mean, variance = law.args[1:]
        yield Node("expect", "", (EMPTY, variable)), mean
        if not variance.text.startswith("σ"):
            yield from ((call(name, variable), variance) for name in ("Var", "Cov"))
