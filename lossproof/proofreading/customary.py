"""Definitions that documents take as known. Only those on which all authors agree are here."""

from __future__ import annotations

from functools import cache

from lossproof.proofreading.premises import Premise
from lossproof.proofreading.rows import interpret
from lossproof.proofreading.terms import free, name_of
from lossproof.proofreading.usage import survey
from lossproof.readers.chains import chains
from lossproof.readers.formulas import Formula, Source, Span
from lossproof.readers.syntax import Node
from lossproof.readers.tokens import tokenise

SIGMOID, NORMAL = "σ", "𝒩"
_BETA = r"\frac{\Gamma(a) \Gamma(b)}{\Gamma(a + b)}"
_DEFINITIONS = {
    r"\mathcal{N}(x; m, v)": r"\frac{1}{\sqrt{2 \pi v}} \exp(-\frac{(x - m)^2}{2 v})",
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
def customary_premises() -> tuple[Premise, ...]:
    found = []
    for name, formula in _DEFINITIONS.items():
        text = f"{name} = {formula}"
        span = Span(Source("", text), 0, len(text))
        (chain,) = chains(Formula(tuple(tokenise(span)), span, True))
        trees = [side.tree for side in chain.sides if isinstance(side.tree, Node)]
        usage = survey([Node("row", "", trees[:1]), *trees])
        old, new = (interpret(tree, usage, usage, span) for tree in trees)
        found.append(Premise(old, new, free(old), f"the usual definition of {name_of(old)}"))
    return tuple(found)
