"""The rules of densities.

    event(V, v)        the random variable V takes the value v
    each(lo, hi, E)    the events E happen at every index of a range
    density(A, B)      p(A | B), where a product of events means that all of them happen

Assumptions of four kinds have these terms; a list of variables is written as their product.

    equation      Y, g(...)
    law           V, its formula, the variables given
    independent   the first variables, the second, those given
    mutual        the variables, those given; INDEX marks the index and OTHER any subscript
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations

from lossproof.kernel.calculus import differentiate
from lossproof.kernel.logic import Assumption, Claim, Conditions, Goal, Lemma, rule
from lossproof.kernel.rules import equal
from lossproof.kernel.terms import (
    NONNEG,
    NONZERO,
    POS,
    Atom,
    Term,
    add,
    bind,
    family,
    fresh,
    is_random,
    lift,
    make,
    require,
    subscripts,
    substitute,
    unbind,
)

INDEX, OTHER = (make("slot", label=n) for n in (0, 1))


def joint(events: Term) -> Term:
    return events if events == lift(1) else make("density", events, 1)


def members(events: Term) -> tuple[Atom, ...]:
    listed = events.atoms
    require(events.parts == {tuple((a, 1) for a in listed): 1}, "an event is listed twice")
    require(all(a.head in ("event", "each") for a in listed), "not a list of events")
    return listed


def singles(events: Term, taken: frozenset[Atom]) -> Iterator[tuple[Atom, tuple[Atom, ...]]]:
    """Every event, with the indices of the ranges around it."""
    for a in members(events):
        if a.head == "event":
            yield a, ()
        else:
            index, _, _, body = unbind(a, taken)
            yield from ((e, (index, *more)) for e, more in singles(body, taken | {index}))


def distinct(events: Term) -> list[Claim]:
    """Conditions under which no variable is given two values."""
    found = [(e.args[0], indices) for e, indices in singles(events, events.free)]
    for variable, indices in found:
        own = [u for u in subscripts(variable) if not u.free.isdisjoint(indices)]
        require({u.atom for u in own} == set(indices), "each index must be a plain subscript")
    conditions = []
    for (first, ranges), (second, more) in combinations(found, 2):
        if family(first) == family(second):
            here, there = subscripts(first), subscripts(second)
            apart = here and len(here) == len(there) and not ranges + more
            require(apart, "{} appears twice in one density", family(first).text)
            distance = add(make("group", a - b) ** 2 for a, b in zip(here, there, strict=True))
            conditions.append(Claim(distance, NONZERO))
    return conditions


def values_of(events: Term) -> dict[Atom, Term]:
    return {e.args[0].atoms[0]: e.args[1] for e in members(events) if e.head == "event"}


def settled(term: Term, events: Term) -> Term:
    """The term, with each random variable replaced by the value that the events give it."""
    result = substitute(term, values_of(events))
    require(not is_random(result), "a value mentions a random variable that is not given")
    return result


def _exactly(events: Term, variables: Term) -> None:
    same = values_of(events).keys() == set(variables.atoms)
    require(same and len(members(events)) == len(variables.atoms), "other variables are given")


@rule
def density_sign(targets: Term, conditions: Term) -> Lemma:
    """A density is not negative."""
    return [], Claim(make("density", targets, conditions), NONNEG)


@rule
def marginal_positive(kept: Term, dropped: Term) -> Lemma:
    """Where a joint density is positive, so is its marginal."""
    return [*distinct(kept * dropped), Claim(joint(kept * dropped), POS)], Claim(joint(kept), POS)


@rule
def product_rule(targets: Term, conditions: Term) -> Lemma:
    """p(A | B) = p(A, B)/p(B)."""
    ratio = joint(targets * conditions) * make("inv", joint(conditions))
    needs = [*distinct(targets * conditions), Claim(joint(conditions), POS)]
    return needs, equal(make("density", targets, conditions), ratio)


@rule
def independence(assumed: Assumption, at: Sequence[Term], a: Term, b: Term, c: Term) -> Lemma:
    """p(A, B, C) = p(A, C) p(B, C)/p(C), for A independent of B given C."""
    guards, (first, second, given) = assumed.at("independent", at)
    _exactly(c, given)
    for events, variables in ((a, first), (b, second)):
        listed = all(
            e.head == "event" and e.args[0].atom in variables.atoms for e in members(events)
        )
        require(listed, "the assumption does not cover these variables")
    factored = joint(a * c) * joint(b * c) * make("inv", joint(c))
    return [*guards, *distinct(a * b * c)], equal(joint(a * b * c), factored)


@rule
def factorise(assumed: Assumption, at: Sequence[Term], each: Atom, c: Term) -> Lemma:
    """The density of mutually independent variables is the product of their densities."""
    guards, (variables, given) = assumed.at("mutual", at)
    _exactly(c, given)
    require(each.head == "each", "not a range of events")
    index, low, high, body = unbind(each, c.free | variables.free)
    patterns = {family(v.term): subscripts(v.term) for v in variables.atoms}
    for event, _ in singles(body, each.free | variables.free | {index}):
        found, pattern = subscripts(event.args[0]), patterns.get(family(event.args[0]), ())
        require(INDEX in pattern and len(found) == len(pattern), "another variable")
        for u, wanted in zip(found, pattern, strict=True):
            require(wanted == OTHER or u == (index.term if wanted == INDEX else wanted), "no match")
    factors = bind("prod", index, low, high, joint(body * c) * make("inv", joint(c)))
    needs: Conditions = [*guards, *distinct(each.term * c)]
    return needs, equal(joint(each.term * c), factors * joint(c))


@rule
def law(assumed: Assumption, at: Sequence[Term], value: Term, c: Term) -> Lemma:
    """A variable's assumed density, inside its support."""
    guards, (variable, formula, given) = assumed.at("law", at)
    _exactly(c, given)
    require(value.integer or family(variable).tag == "continuous", "the value is not an integer")
    events = make("event", variable, value) * c
    support = [guard.at(values_of(events)) for guard in guards]
    require(not any(a.head == "random" for g in support for a in g.free), "the support is random")
    return [*support, *distinct(events)], equal(joint(events), settled(formula, events) * joint(c))


@rule
def change_of_variables(
    assumed: Assumption, at: Sequence[Term], noise: Atom, y: Term, z: Term, rest: Term
) -> Lemma:
    """For Y = g(Z) with g smooth and strictly monotone, p(Y = g(z)) = p(Z = z)/|g'(z)|."""
    guards, (output, formula) = assumed.at("equation", at)
    kinds = family(output).tag, family(noise.term).tag
    require(kinds == ("continuous", "continuous"), "both variables must be continuous")
    before, after = make("event", output, y) * rest, make("event", noise.term, z) * rest
    free = formula.free | before.free | after.free
    t = fresh(free, integer=False)
    g = settled(substitute(formula, {noise: t.term}), rest)
    smooth, slope = differentiate(g, t, free | {t})
    everywhere = [goal._replace(fresh=(t, *goal.fresh)) for goal in smooth]
    everywhere.append(Goal(Claim(slope, NONZERO), (), (t,)))
    needs: Conditions = [
        *guards,
        *distinct(before),
        *distinct(after),
        equal(substitute(g, {t: z}), y),
        *everywhere,
    ]
    jacobian = make("inv", make("abs", substitute(slope, {t: z})))
    return needs, equal(joint(before), joint(after) * jacobian)
