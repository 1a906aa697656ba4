"""Events, densities, laws and independence."""

from typing import Any

import sympy as sp

from lossproof import language
from lossproof.language.measures import shared_measure, without_measure
from lossproof.language.scoping import parts, rebuilt
from lossproof.notation import boxes
from lossproof.notation.boxes import Box, Precedence, fence, infix, letter, row
from lossproof.notation.layout import barred, clause, equation, layout, listed
from lossproof.notation.names import name


@layout.register
def _event(e: language.Event) -> Box:
    return layout(e.value) if _is_own_value(e) else equation(e.variable, e.value)


def _is_own_value(event: language.Event) -> bool:
    """X[i] = x[i] and Theta = theta can be written as the value alone."""
    variable, value = event.variable, event.value
    if value == variable:
        return True
    indices = value.indices if isinstance(value, sp.Indexed) else ()
    symbol = getattr(value.base if indices else value, "name", None)
    is_own = (symbol, indices) == (variable.name.lower(), variable.indices)
    return is_own and not isinstance(value, language.Random)


@layout.register
def _group(e: language.Group) -> Box:
    return name(e.name) if e.name else listed(e.args[1:])


@layout.register
def _each(e: language.Each) -> Box:
    index, low, high = e.limits
    event, start, end = layout(e.args[0]), equation(index, low), layout(high)
    plain = f"{{{event.plain}: {boxes.span(start, end)}}}"
    return boxes.spelled(boxes.script(fence(event, "{", "}"), start, end), plain)


def _conditional(function: str, first: Any, second: Any) -> Box:
    return row(letter(function), fence(barred(first, second)), precedence=Precedence.ATOM)


@layout.register
def _density(e: language.Density) -> Box:
    measure = shared_measure(part.variable for part in parts(e) if isinstance(part, language.Event))
    return _conditional(measure or "p", *(_in_measure(e) if measure else e).args)


def _in_measure(node: Any) -> Any:
    if isinstance(node, language.Event):
        return language.Event(without_measure(node.variable), node.value)
    return rebuilt(node, map(_in_measure, node.args))


@layout.register
def _likelihood(e: language.Likelihood) -> Box:
    return _conditional("L", *reversed(e.args))


@layout.register
def _law(e: language.Law) -> Box:
    if measure := shared_measure(variables := e.atoms(language.Random)):
        plain = e.xreplace({variable: without_measure(variable) for variable in variables})
        return row(layout(plain), *clause("under", [sp.Symbol(measure)]))
    formula = row(infix("="), layout(e.formula))
    named = e.formula.distribution if isinstance(e.formula, language.DensityFormula) else None
    if named is not None and e.where == named.support(e.variable):
        return row(barred([e.variable], e.given), infix("∼"), layout(named))
    return row(_conditional("p", [e.variable], e.given), formula, *clause("where", [e.where]))


def _jointly(variables: Any) -> Box:
    return layout(variables[0] if len(variables) == 1 else variables)


@layout.register
def _independent(e: language.Independent) -> Box:
    clauses = *clause("given", e.given), *clause("where", [e.where])
    return row(_jointly(e.first), infix("⊥"), _jointly(e.second), *clauses)


@layout.register
def _mutually_independent(e: language.MutuallyIndependent) -> Box:
    kind = "i.i.d." if isinstance(e, language.IID) else "mutually independent"
    clauses = *clause(f"{kind} over", [e.index]), *clause("given", e.given)
    return row(_jointly(e.variables), *clauses)
