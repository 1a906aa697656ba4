"""The rules of expectations.

An outcome is a real number, and a random variable is a function of it: its value is an `apply`
whose last argument is the outcome. What holds almost surely is taken to hold at every outcome.

    mean(at, G, f)     binds an outcome o: the integral of f(o) under the distribution given that
                       the variables G are as at the outcome `at`; 0 if there is no such integral
    finite(at, G, f)   1 if that integral converges absolutely, else 0

G is a product of variables, as in `probability`. A variable stands for all that have its
subscripts and more, and the subscript OTHER for any subscript. No rule concludes that a mean is
finite: a proof takes that for granted, and its theorem lists each one.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from lossproof.kernel.domains import Domain, converges, total
from lossproof.kernel.logic import Assumption, Claim, Conditions, Goal, Lemma, rule
from lossproof.kernel.probability import INDEX, OTHER, distinct, joint, members, values_of
from lossproof.kernel.rules import Range, equal, in_order, signs_of_sum, within
from lossproof.kernel.terms import (
    BOUND,
    NONNEG,
    NONZERO,
    POS,
    ZERO,
    Atom,
    Name,
    Term,
    add,
    bind,
    family,
    fresh,
    leaf,
    lift,
    make,
    multiply,
    require,
    subscripts,
    substitute,
)

_VALUE = "value of "  # starts the tag of a variable as a function of the outcome


class Averaging(NamedTuple):
    """An expectation that lacks only its integrand."""

    outcome: Atom  # the one that it binds
    at: Term = lift(0)
    given: Term = lift(1)

    def mean(self, body: Term) -> Term:
        return bind("mean", self.outcome, self.at, self.given, body)

    def finite(self, body: Term) -> Claim:
        return Claim(bind("finite", self.outcome, self.at, self.given, body), POS)

    def throughout(self, claim: Claim) -> Goal:
        return Goal(claim, (), (self.outcome,))


def value_at(variable: Term, outcome: Term) -> Term:
    name = family(variable)
    function = leaf("map", Name(name.text, name.tag == "discrete", _VALUE + name.tag))
    return make("apply", function.term, *subscripts(variable), outcome, label=())


def is_value(atom: Atom) -> bool:
    return atom.head == "apply" and atom.args[0].atoms[0].label.tag.startswith(_VALUE)


def variable_of(value: Atom) -> Term:
    """Z[i], for its value at any outcome. A subscript that a range binds becomes OTHER."""
    text, _, tag = value.args[0].atoms[0].label
    return _member(Name(text, False, tag.removeprefix(_VALUE)), value.args[1:-1])


def _member(name: Name, at: Sequence[Term]) -> Term:
    base = leaf("random", name).term
    plain = (u if u.free.isdisjoint(BOUND) else OTHER for u in at)
    return make("apply", base, *plain, label=()) if at else base


def variables_in(term: Term, outcome: Atom) -> list[Term]:
    """The variables whose values at the outcome determine the term."""

    def found(inner: Term) -> Iterator[Term]:
        for a in (a for a in inner.atoms if outcome in a.free):
            require(a is not outcome, "an outcome is used as a number")
            own, rest = [], a.args
            if is_value(a) and a.args[-1] == outcome.term:
                own, rest = [variable_of(a)], a.args[:-1]
            elif a.head == "mean" and a.args[0] == outcome.term:
                own = [_member(family(v), subscripts(v)) for v in listed(a.args[1])]
                rest = a.args[1:]
            for variable in own:
                at = (OTHER if outcome in u.free else u for u in subscripts(variable))
                yield _member(family(variable), list(at))
            yield from (variable for arg in rest for variable in found(arg))

    return list(dict.fromkeys(found(term)))


def listed(variables: Term) -> list[Term]:
    return [a.term for a in variables.atoms]


def covers(known: Iterable[Term], variable: Term) -> bool:
    """Whether the variable is among those known, or is a part of one."""
    own = subscripts(variable)
    return any(
        family(other) == family(variable)
        and len(at := subscripts(other)) <= len(own)
        and all(u in (v, OTHER, INDEX) for u, v in zip(at, own, strict=False))
        for other in known
    )


def beyond(known: Sequence[Term], variables: Iterable[Term]) -> list[Term]:
    return [variable for variable in variables if not covers(known, variable)]


def row_of(patterns: Term, variable: Term) -> Term:
    """The index of the block, among mutually independent ones, that holds the variable."""
    pattern = next((p for p in listed(patterns) if covers([p], variable)), None)
    at = zip(subscripts(pattern), subscripts(variable), strict=False) if pattern else ()
    row = next((u for slot, u in at if slot == INDEX), OTHER)
    require(row not in (OTHER, INDEX), "the variable is not in one block")
    return row


def apart(
    assumed: Assumption, at: Sequence[Term], a: list[Term], b: list[Term], known: list[Term]
) -> Conditions:
    """Conditions under which the variables a are independent of b, given those known."""
    mutual = assumed.kind == "mutual"
    guards, (*groups, given) = assumed.at("mutual" if mutual else "independent", at)
    a, b = beyond(known, a), beyond(known, b)
    require(not beyond(known, listed(given)), "the assumption is given more")
    named = [variable for group in (*groups, given) for variable in listed(group)]
    require(not beyond(named, known), "the assumption is given less")
    if mutual:
        rows = ([row_of(groups[0], variable) for variable in side] for side in (a, b))
        here, there = map(dict.fromkeys, rows)
        return [*guards, *(Claim(u, NONZERO, v) for u in here for v in there)]
    first, second = map(listed, groups)
    fits = (not beyond(first, u) + beyond(second, v) for u, v in ((a, b), (b, a)))
    require(any(fits), "the assumption does not cover these variables")
    return [*guards]


# Linearity and order


@rule
def mean_congruence(e: Averaging, left: Term, right: Term) -> Lemma:
    """Equal variables have equal means."""
    return [e.throughout(equal(left, right))], equal(e.mean(left), e.mean(right))


@rule
def mean_linear(e: Averaging, body: Term) -> Lemma:
    """E[a X + b] = a E[X] + b."""
    conditions, parts = [], []
    for monomial, coefficient in body.parts.items():
        inside = tuple(factor for factor in monomial if e.outcome in factor[0].free)
        part = Term({tuple(f for f in monomial if f not in inside): coefficient})
        if inside:
            conditions.append(e.finite(Term({inside: 1})))
            part *= e.mean(Term({inside: 1}))
        parts.append(part)
    return conditions, equal(e.mean(body), add(parts))


@rule
def mean_of_sum(e: Averaging, span: Range, body: Term) -> Lemma:
    """E[Σ X] = Σ E[X]."""
    index, low, high = span
    require(e.outcome not in low.free | high.free, "the range is random")
    require(index not in e.at.free | e.given.free, "what is given depends on the index")
    conditions: Conditions = [in_order(low, high), Goal(e.finite(body), within(*span), (index,))]
    return conditions, equal(e.mean(bind("sum", *span, body)), bind("sum", *span, e.mean(body)))


@rule
def mean_sign(e: Averaging, body: Claim) -> Lemma:
    """A mean has the sign of its variable."""
    conditions: Conditions = [e.throughout(body)]
    if not body.signs & ZERO:
        conditions.append(e.finite(body.gap))
    return conditions, Claim(e.mean(body.gap), signs_of_sum(body.signs, body.signs))


@rule
def cauchy_schwarz_for_means(e: Averaging, f: Term, g: Term) -> Lemma:
    """E[X Y]² ≤ E[X²] E[Y²]."""
    bound = Claim(e.mean(f * f) * e.mean(g * g), NONNEG, e.mean(f * g) ** 2)
    return [e.finite(f * f), e.finite(g * g)], bound


# Conditioning


@rule
def given_is_known(e: Averaging, other: Atom, body: Term) -> Lemma:
    """Within E[... | X], X has its known value. The body reads it at the `other` outcome."""
    require(other.head == "var" and other is not e.outcome, "not another outcome")
    require(e.outcome not in e.at.free | e.given.free, "the outcome would be captured")
    require(not beyond(listed(e.given), variables_in(body, other)), "a variable is not given")
    random, known = (substitute(body, {other: u}) for u in (e.outcome.term, e.at))
    return [], equal(e.mean(random), e.mean(known))


@rule
def given_alike(e: Averaging, other: Term, body: Term) -> Lemma:
    """E[Y | X] is the same at two outcomes at which X is."""
    alike = [equal(value_at(v, e.at), value_at(v, other)) for v in listed(e.given)]
    require(all(u.integer for v in listed(e.given) for u in subscripts(v)), "a range is given")
    return alike, equal(e.mean(body), e._replace(at=other).mean(body))


@rule
def tower(e: Averaging, wider: Term, body: Term) -> Lemma:
    """E[Y | X] = E[E[Y | X, Z] | X]."""
    require(not beyond(listed(wider), listed(e.given)), "less is given inside")
    require(e.outcome not in wider.free, "which variables are given is random")
    inner = Averaging(e.outcome, e.outcome.term, wider).mean(body)
    return [e.finite(body)], equal(e.mean(body), e.mean(inner))


@rule
def irrelevant_given(
    assumed: Assumption, at: Sequence[Term], e: Averaging, kept: Term, body: Term
) -> Lemma:
    """E[Y | X, Z] = E[Y | Z], for Y independent of X given Z."""
    require(not beyond(listed(e.given), listed(kept)), "more is given than before")
    conditions = apart(assumed, at, variables_in(body, e.outcome), listed(e.given), listed(kept))
    return conditions, equal(e.mean(body), e._replace(given=kept).mean(body))


# Independence


@rule
def mean_of_product(
    assumed: Assumption, at: Sequence[Term], e: Averaging, f: Term, g: Term
) -> Lemma:
    """E[X Y] = E[X] E[Y], for independent X and Y."""
    a, b = variables_in(f, e.outcome), variables_in(g, e.outcome)
    conditions = apart(assumed, at, a, b, listed(e.given))
    return conditions, equal(e.mean(f * g), e.mean(f) * e.mean(g))


@rule
def mean_of_prod(
    assumed: Assumption, at: Sequence[Term], e: Averaging, span: Range, body: Term
) -> Lemma:
    """E[Π X] = Π E[X], for mutually independent X."""
    guards, (patterns, given) = assumed.at("mutual", at)
    index, low, high = span
    require(e.outcome not in low.free | high.free, "the range is random")
    require(index not in e.at.free | e.given.free, "what is given depends on the index")
    require(set(listed(given)) == set(listed(e.given)), "other variables are given")
    rows = {row_of(patterns, v) for v in beyond(listed(given), variables_in(body, e.outcome))}
    require(rows == {index.term}, "a factor is not in its own block")
    return guards, equal(e.mean(bind("prod", *span, body)), bind("prod", *span, e.mean(body)))


@rule
def identically_distributed(
    assumed: Assumption, at: Sequence[Term], e: Averaging, body: Term, row: Atom, u: Term, v: Term
) -> Lemma:
    """E[f(X[u])] = E[f(X[v])], for i.i.d. X."""
    guards, (patterns, given) = assumed.at("identical", at)
    require(row.head == "var" and row is not e.outcome, "not an index")
    require(e.outcome not in u.free | v.free, "the row is random")
    require(not beyond(listed(given), listed(e.given)), "more is given than was assumed")
    for variable in variables_in(body, e.outcome):
        if row in variable.free or not covers(listed(given), variable):
            require(row_of(patterns, variable) == row.term, "a variable is in another row")
    require(_only_picks_rows(body, row, e.outcome), "the function depends on the row")
    return guards, equal(*(e.mean(substitute(body, {row: n})) for n in (u, v)))


def _only_picks_rows(term: Term, row: Atom, outcome: Atom) -> bool:
    for a in (a for a in term.atoms if row in a.free):
        if is_value(a) and a.args[-1] == outcome.term:
            if [u for u in a.args if row in u.free] != [row.term]:
                return False
        elif a is row or not all(_only_picks_rows(u, row, outcome) for u in a.args):
            return False
    return True


# Densities


def over_values(domain: Domain, body: Term) -> Term:
    """The sum or the integral over a domain that holds a variable's values."""
    z, low, high = domain
    if z.integer and low is not None and high is not None:
        return bind("sum", z, low, high, body)
    return total(domain, body)


@rule
def mean_by_law(
    assumed: Assumption, at: Sequence[Term], e: Averaging, z: Atom, body: Term
) -> Lemma:
    """E[f(Z)] is the sum or the integral of f(z) times the density of Z."""
    guards, (variable, given, density, *ends) = assumed.at("distribution", (*at, e.at, z.term))
    require(set(listed(given)) == set(listed(e.given)), "other variables are given")
    require(e.outcome not in body.free | variable.free, "something else is random")
    require(all(z not in u.free for u in (*at, e.at)) and z not in assumed.free, "z is not new")
    low, high = (next(iter(end.atoms[0].args), None) for end in ends)
    random = substitute(body, {z: value_at(variable, e.outcome.term)})
    return guards, equal(e.mean(random), over_values(Domain(z, low, high), body * density))


@rule
def own_density_positive(events: Term, outcome: Term) -> Lemma:
    """Variables take values at which their joint density is positive."""
    pairs = (event.args for event in members(events))
    own = (len(pair) == 2 and pair[1] == value_at(pair[0], outcome) for pair in pairs)
    require(all(own), "a variable is not at its own value")
    return distinct(events), Claim(joint(events), POS)


@rule
def mass_at_most_one(event: Atom, others: Term) -> Lemma:
    """p(A, Z = z) ≤ p(A), for a discrete Z."""
    require(event.head == "event" and family(event.args[0]).tag == "discrete", "not a mass")
    return distinct(event.term * others), Claim(joint(others), NONNEG, joint(event.term * others))


@rule
def mutual_information(outcome: Atom, first: Term, second: Term, given: Term) -> Lemma:
    """E[log p(A, B | C) - log p(A | C) - log p(B | C)] ≥ 0."""
    require(outcome not in (first * second * given).free, "which variables these are is random")
    a, b, c = (own_events(variables, outcome.term) for variables in (first, second, given))
    logs = [make("log", joint(events)) for events in (a * b * c, c, a * c, b * c)]
    information = Averaging(outcome).mean(logs[0] + logs[1] - logs[2] - logs[3])
    return distinct(a * b * c), Claim(information, NONNEG)


def own_events(variables: Term, outcome: Term) -> Term:
    return multiply(make("event", v, value_at(v, outcome)) for v in listed(variables))


def _takes_values_in(domain: Domain, variable: Term, others: Term) -> tuple[Conditions, Term]:
    """Conditions for the domain to hold all the variable's values, and its density with others."""
    z = domain.variable
    require(family(variable).tag == ("discrete" if z.integer else "continuous"), "another kind")
    require(domain.is_constant(variable, others), "another event depends on the value")
    events = make("event", variable, z.term) * others
    outcome = fresh(variable.free.union(*(end.free for end in domain.ends), {z}), integer=False)
    bounds = (c.at({z: value_at(variable, outcome.term)}) for c in domain.inside(closed=True))
    return [*distinct(events), *(Goal(c, (), (outcome,)) for c in bounds)], joint(events)


@rule
def sum_rule(domain: Domain, variable: Term, others: Term, convergence: bool) -> Lemma:
    """Summing or integrating p(A, Z = z) over all values of Z gives p(A)."""
    conditions, density = _takes_values_in(domain, variable, others)
    if convergence:
        return conditions, converges(domain, density)
    return conditions, equal(over_values(domain, density), joint(others))


@rule
def mean_by_density(
    domain: Domain, variable: Term, others: Term, e: Averaging, body: Term, convergence: bool
) -> Lemma:
    """Summing or integrating f(z) p(A, Z = z) gives E[f(Z) | A] p(A)."""
    conditions, density = _takes_values_in(domain, variable, others)
    known = values_of(others)
    require(known.keys() == set(e.given.atoms), "other variables are given")
    require(len(known) == len(members(others)), "a range of events is given")
    require(e.outcome not in body.free | variable.free, "something else is random")
    conditions += (equal(value_at(v.term, e.at), value) for v, value in known.items())
    random = substitute(body, {domain.variable: value_at(variable, e.outcome.term)})
    if convergence:
        return [*conditions, e.finite(random)], converges(domain, body * density)
    value = over_values(domain, body * density)
    return conditions, equal(value, e.mean(random) * joint(others))


def product_of(variables: Iterable[Term]) -> Term:
    """The variables as one list, without those that others cover."""
    distinct = list(dict.fromkeys(variables))
    return multiply(v for v in distinct if not covers([u for u in distinct if u != v], v))
