"""What a name means when it is applied: a known function, an expectation, a density or its own."""

from __future__ import annotations

import re
from collections.abc import Sequence

from lossproof.proofreading.printing import show
from lossproof.proofreading.reading.ellipses import DOTS
from lossproof.proofreading.terms import (
    HALF,
    builtin,
    free,
    names,
    power,
    product,
    quotient,
    shifted,
    symbol,
)
from lossproof.readers.syntax import EMPTY, Node
from lossproof.readers.vocabulary import ACCENTS, plain_letter, words

# These need no brackets around their argument.
PREFIX_FUNCTIONS = {
    **{name: name for name in words("exp log sin cos tan sinh cosh tanh coth det tr erf erfc")},
    **{"ln": "log", "arctan": "atan", "Tr": "tr", "trace": "tr", "sgn": "sign", "sign": "sign"},
}
EXPECTATIONS = ("E", "𝔼", "𝐄")
ENTROPIES = ("H", "h", "ℍ", "ℋ")
DENSITIES = {"p": "p", "q": "q", "P": "P", "Pr": "P", "ℙ": "P", "Prob": "P"}
DENSITIES_IF_CONDITIONAL = words("f g r π ρ μ ξ")
CONTINUOUS = words("𝒩 N 𝒩𝒟 ℳ𝒩 𝒲 NG Bet Beta Gam Gamma InvGamma Exp Dir Dirichlet")
_ALIASES = {
    **dict.fromkeys(("var", "𝕍", "𝕍𝕒𝕣"), "Var"),
    **dict.fromkeys(("D_KL", "𝒟_KL", "𝔻_KL", "𝕂𝕃", "𝒦ℒ"), "KL"),
    **{"cov": "Cov", "Normal": "𝒩", "logistic": "sigmoid"},
}
# Functions whose meaning is fixed by custom, so that a counterexample may not choose them freely.
_STANDARD = words(
    "KL Corr rank rk vec diag dim span median mode Φ ψ softmax arcsin arccos cot sec csc lg "
    "gcd deg ker Re Im 𝟙 𝟏 𝕀 δ ReLU relu"
)


def is_standard(call: Node) -> bool:
    name = call.args[0].text
    letters = re.split("[_^]", name)[0]
    is_information = letters in (*ENTROPIES, "I") and any(
        n[0].isupper() for n in names(call) - {name}
    )
    return letters in _STANDARD or is_information or name.endswith(("′", "^-1"))


def applied(function: Node, arguments: Sequence[Node], separators: str, is_density: bool) -> Node:
    name = _ALIASES.get(function.text, function.text)
    if name == "N" and separators in (";,", "∣,"):
        name = "𝒩"
    single = len(arguments) == 1
    if single and name in PREFIX_FUNCTIONS:
        return builtin(PREFIX_FUNCTIONS[name], *arguments)
    if single and name in ("Γ", "sqrt"):
        return builtin("gamma", *arguments) if name == "Γ" else power(arguments[0], HALF)
    if name in ("max", "min") and not single and set(separators) == {","}:
        return builtin(name, *arguments)
    if single and plain_letter(name) in "1I" and is_comparison(arguments[0]):
        return indicator(arguments[0])
    if found := _information(name, arguments, separators):
        return found
    if is_density:
        arguments, separators = _as_list(arguments, separators)
        stem, mark, label = name.partition("_")
        name, arguments = DENSITIES.get(stem, stem) + mark + label, list(map(event_of, arguments))
    return Node("apply", separators, (Node("function", name, function.args), *arguments))


def _as_list(arguments: Sequence[Node], separators: str) -> tuple[Sequence[Node], str]:
    """P(A ∩ B) is P(A, B), and p(x_1, ..., x_n) is p(x_{1:n})."""
    for at, argument in enumerate(arguments):
        if argument.matches("opaque", "infix ∩"):
            listed = [*arguments[:at], *argument.args, *arguments[at + 1 :]]
            return _as_list(listed, f"{separators[:at]},{separators[at:]}")
        if argument == DOTS and 0 < at < len(arguments) - 1 and separators[at - 1 : at + 1] == ",,":
            first, last, start = arguments[at - 1], arguments[at + 1], at - 1
            if not (first.matches("symbol", last.text) and re.fullmatch(r"[^#]+_#", last.text)):
                continue
            before = symbol(last.text, shifted(first.args[0], -1))
            if start and arguments[start - 1] == before and separators[start - 1] == ",":
                first, start = before, start - 1
            listed = [
                *arguments[:start],
                run(last.text, *first.args, *last.args),
                *arguments[at + 2 :],
            ]
            return _as_list(listed, separators[:start] + separators[at + 1 :])
    return arguments, separators


def run(name: str, first: Node, last: Node) -> Node:
    return symbol(f"{name}:#", first, last)


def _information(name: str, arguments: Sequence[Node], separators: str) -> Node | None:
    """The divergence or the entropy of densities whose variables are named."""
    if not all(map(is_density_call, arguments)):
        return None
    if name == "KL" and separators in ("∥", ","):
        found = expectation(arguments[0], builtin("log", quotient(arguments[0], arguments[1])))
        return found if found.kind == "over" else None
    if name in ENTROPIES and not separators:
        found = expectation(arguments[0], builtin("log", arguments[0]))
        return Node("neg", "", [found]) if found.kind == "over" else None
    return None


def is_density_call(node: Node) -> bool:
    return node.kind == "apply" and node.args[1].kind == "event"


def is_comparison(node: Node) -> bool:
    return node.matches("relation", *"=≠<>≤≥") and node.args[0].kind != "relation"


def indicator(condition: Node) -> Node:
    one, zero = Node("number", "1"), Node("number", "0")
    return Node("cases", "", [Node("cells", "", (one, condition)), Node("cells", "", [zero])])


def event_of(argument: Node) -> Node:
    """p(x), p(X = x) and p(x̂) are one density, of a variable that the letter names."""
    variable, values = argument, (argument,)
    if argument.matches("relation", "=") and argument.args[0].kind == "symbol":
        variable, value = argument.args
        return Node("event", variable.text.lower(), (value, *variable.args), argument.span)
    if variable.kind == "pow" and variable.args[0].kind == "symbol":
        variable = variable.args[0]
    label = variable.text.replace(ACCENTS["\\hat"], "") if variable.kind == "symbol" else "?"
    return Node("event", label, values, argument.span)


def expectation(measure: Node, body: Node, given: Sequence[Node] = ()) -> Node:
    """An average under a density with named variables is the integral of the two multiplied."""
    density, variables = measure, list[Node]()
    if measure.matches("relation", "∼"):
        drawn, density = measure.args
        variables = list(drawn.args if drawn.kind in ("cells", "opaque") else [drawn])
        if density.kind == "symbol":
            function = Node("function", density.text, density.args)
            density = applied(function, variables, "," * (len(variables) - 1), True)
    if is_density_call(density) and not given:
        targets = [e.args[0] for e in density.args[1 : 2 + _commas(density.text)]]
        if all(t.kind == "symbol" for t in targets) and variables in ([], targets):
            found = product([density, body])
            for target in reversed(targets):
                found = Node("over", "mean", (target, EMPTY, found))
            return found
    if measure != EMPTY:
        depends_on = sorted(free(measure) - set(variables), key=show)
        if measure.kind == "symbol":
            depends_on = list(measure.args)
        drawn_here = Node("cells", "", variables or ([measure] if measure.kind == "symbol" else []))
        measure = Node("measure", show(measure), (drawn_here, *depends_on))
    return Node("expect", "", (measure, body, *given))


def _commas(separators: str) -> int:
    return len(separators) - len(separators.lstrip(","))


def targets_of(density: Node) -> tuple[tuple[Node, ...], tuple[Node, ...]]:
    """A density's events: those before the bar or the semicolon, and those after."""
    split = 2 + _commas(density.text)
    return density.args[1:split], density.args[split:]
