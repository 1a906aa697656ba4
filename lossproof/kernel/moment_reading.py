"""Read moments into terms. A variance or a covariance is read as its definition."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import sympy as sp

from lossproof import language
from lossproof.kernel.expectation import Averaging, beyond, product_of, value_at, variables_in
from lossproof.kernel.logic import Assumption, Claim, Goal
from lossproof.kernel.rules import equal
from lossproof.kernel.terms import (
    POS,
    Name,
    Term,
    family,
    leaf,
    lift,
    make,
    multiply,
    require,
    require_supported,
    subscripts,
    substitute,
)
from lossproof.language.scoping import parts

OUTCOME = leaf("var", Name("ω", False, "outcome"))  # a statement is about any one outcome
ANY_OUTCOME = leaf("var", Name("ω", False, "every"))  # and an assumption about all of them
_OWN_OUTCOME = sp.Dummy("ω", real=True)


def moment(reader: Any, e: language.Moment) -> Term:
    """Given a condition A, the mean is E[f 1_A]/E[1_A]."""
    require(reader.outcome is not None, "a law or an independence cannot mention a moment")
    require(reader.given is None, "a moment stands inside a density")
    at, given = _conditioning(reader, e)
    conditions = [c for c in e.given if not isinstance(c, language.Random | language.Events)]
    outer = reader.outcome, reader.averaging
    with reader.inside():
        over = Averaging(reader.variable(_OWN_OUTCOME, False), at, given)
        reader.outcome, reader.averaging = over.outcome.term, True
        inside = multiply(map(reader.indicator, conditions))
        with reader.inside(*reader.holding(inside) if conditions else ()):
            values = list(map(reader.term, e.values))
    reader.outcome, reader.averaging = outer
    scale = make("inv", reader.need(over.mean(inside), POS)) if conditions else lift(1)

    def mean(body: Term) -> Term:
        reader.need(over.finite(body * inside).gap, POS)
        return over.mean(body * inside) * scale

    if isinstance(e, language.Expectation | language.Probability):
        return mean(values[0])
    centred = [make("group", value - mean(value)) for value in values]
    return mean(centred[0] * centred[-1])


def _conditioning(reader: Any, e: language.Moment) -> tuple[Term, Term]:
    """Given X = x, it is the mean given X at some outcome at which X is x."""
    variables = [reader.random(c) for c in e.given if isinstance(c, language.Random)]
    events = [c for c in e.given if isinstance(c, language.Events)]
    if not events:
        return reader.outcome if variables else lift(0), product_of(variables)
    plain = not variables and all(isinstance(event, language.Event) for event in events)
    require_supported(plain, "given events, a moment cannot be given a range or a variable too")
    require_supported(
        not any(event.value.has(language.Random) for event in events), "a given value is random"
    )
    pairs = [(reader.random(event.variable), reader.term(event.value)) for event in events]
    pairs.sort(key=lambda pair: pair[0].key)
    names = ", ".join(f"{family(v).text}/{len(subscripts(v))}" for v, _ in pairs)
    chooser = leaf("map", Name(names, False, "outcome")).term
    arguments = (u for variable, value in pairs for u in (*subscripts(variable), value))
    at = make("apply", chooser, *arguments, label=())
    _, hypotheses, fresh = reader.place
    for variable, value in pairs:
        happens = equal(value_at(variable, at), value)
        needed = {*happens.free, *(a for h in hypotheses for a in h.free)}
        reader.possible.append(Goal(happens, hypotheses, tuple(a for a in fresh if a in needed)))
    return at, product_of(variable for variable, _ in pairs)


def is_equation(condition: Any) -> bool:
    """It gives one random variable as a function of others."""
    defines = isinstance(condition, sp.Eq) and isinstance(condition.lhs, language.Random)
    return defines and not condition.has(language.Moment, language.Entropy)


def distribution(reader: Any, law: language.Law, base: Assumption) -> list[Assumption]:
    """What a law says of outcomes, under the guards of `base`: its support, and its means.

    A "distribution" has the variable, those given, the density at z, and the ends of its support.
    """
    variable, given = reader.random(law.variable), list(map(reader.random, law.given))
    value = value_at(variable, ANY_OUTCOME.term)
    z = leaf("var", Name("value", value.integer, "every"))
    start = len(reader.smooth)
    density = reader.factor(law.formula) * reader.indicator(law.where)
    density = substitute(density, {value.atoms[0]: z.term})
    ends = [None if end.is_infinite else reader.term(end) for end in law.ends]
    ends = [end if end is None or end.integer or not z.integer else None for end in ends]
    smooth = tuple(reader.smooth[start:])
    terms = [density, *(make("end") if end is None else make("end", end) for end in ends)]
    if any(beyond(given, variables_in(term, ANY_OUTCOME)) for term in terms):
        return []
    support = reader.claims(law.where)
    if not z.integer:  # no one value has any mass
        pairs = (value, ends[0]), (ends[1], value)
        support += (Claim(a, POS, b) for a, b in pairs if a is not None and b is not None)
    every = (*base.every, ANY_OUTCOME)
    found = [replace(base, every=every, terms=(c.left, c.right), signs=c.signs) for c in support]
    if all(ANY_OUTCOME not in goal.free for goal in smooth):
        terms = [variable, multiply(given), *terms]
        found.append(
            Assumption("distribution", (*every, z), base.guards + smooth, (*terms,), 0, base.source)
        )
    return found


def require_fixed_laws(statement: language.Statement) -> None:
    """d/dμ E[Z] would be 0, although Z has the mean μ."""
    conditions = [given.condition for given in statement.given]
    sides = [s for c in (statement, *conditions) if hasattr(c, "relation") for s in (c.lhs, c.rhs)]
    written = [c for c in conditions if isinstance(c, sp.Basic)]
    derivatives = [part for part in parts(*sides, *written) if isinstance(part, sp.Derivative)]
    moving = {
        getattr(by, "base", by) for d in derivatives if d.has(language.Random) for by in d.variables
    }
    for rule in written if moving else ():
        inner = rule.args[1] if isinstance(rule, sp.Implies) else rule
        defines = inner.is_Equality and language.Random in map(type, inner.args)
        if defines or isinstance(inner, language.Law):
            require(
                moving.isdisjoint(parts(rule)),
                "the derivative is by a constant of a random variable's law or equation: "
                "write the variable out in terms of its noise",
            )
