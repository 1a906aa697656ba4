"""The normal form of an expectation: means of monomials, each split as far as assumed.

What is given is taken out, independent factors part, and an i.i.d. row becomes the first. A
mean of a conditional mean collapses, unless conditioning lets an assumption apply.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import combinations, product
from typing import Any

from lossproof.kernel import KernelError, suppose
from lossproof.kernel.expectation import (
    Averaging,
    beyond,
    covers,
    is_value,
    listed,
    product_of,
    row_of,
    value_at,
    variable_of,
    variables_in,
)
from lossproof.kernel.logic import Claim, Fact, finite_mean
from lossproof.kernel.probability import INDEX, OTHER
from lossproof.kernel.terms import (
    BINDERS,
    MEANS,
    NONZERO,
    SECOND,
    ZERO,
    Atom,
    Term,
    add,
    bind,
    family,
    fresh,
    make,
    multiply,
    subscripts,
    substitute,
    unbind,
)
from lossproof.prover.context import BY_BOUNDS, Scope
from lossproof.prover.facts import chain, combine, congruence, flip, infer, signs, value
from lossproof.prover.normal import marginals
from lossproof.prover.polynomials import (
    ONE,
    bindings,
    divide,
    inside,
    is_closed,
    linear_in,
    term_of,
)

MAX_FACTORS = 6  # of a monomial that is tried in every split


def opened(scope: Scope, atom: Atom) -> tuple[Averaging, Term]:
    outcome, at, given, body = unbind(atom, scope.taken)
    return Averaging(outcome, at, given), body


def within(scope: Scope, e: Averaging) -> Scope:
    """Where the integrand is reasoned about."""
    return scope.assume((), (e.outcome,))


def granted(atom: Atom) -> Fact:
    """Take it for granted that a mean is finite, at all values of any variables of our own."""
    own = (a for a in atom.free if a.head == "var" and a.label.tag not in ("", SECOND))
    every = tuple(sorted(own, key=lambda a: a.key))
    return infer("instance", (finite_mean(atom, every), *(a.term for a in every)))


def congruent(e: Averaging, equation: Fact) -> Fact:
    return infer("mean_congruence", (e, equation.claim.left, value(equation)), [equation])


def step(scope: Scope, atom: Atom) -> Fact | None:
    e, body = opened(scope, atom)
    tidied = within(scope, e).form(body)
    if tidied.claim.gap:
        return congruent(e, tidied)
    if not _is_plain(e, body):
        return scope.by("mean_linear", e, body)
    with suppress(KernelError):
        return next(filter(None, (move(scope, e, body) for move in _MOVES)), None)
    return None


def _is_plain(e: Averaging, body: Term) -> bool:
    """It is one monomial, and each of its factors is random."""
    is_monomial = list(body.parts.values()) == [1] and body.number is None
    return is_monomial and all(e.outcome in a.free for a in body.atoms)


def factors_of(body: Term) -> list[Term]:
    (monomial,) = body.parts
    return [term_of([factor]) for factor in monomial]


def rewritten(term: Term, taken: frozenset[Atom], change: Callable[[Atom], Term | None]) -> Term:
    """Replace the atoms that `change` answers for, at any depth."""

    def of_atom(a: Atom) -> Term:
        if (new := change(a)) is not None:
            return new
        if a.head in BINDERS:
            index, *args = unbind(a, taken)
            return bind(a.head, index, *(rewritten(u, taken | {index}, change) for u in args))
        args = [rewritten(u, taken, change) for u in a.args]
        return make(a.head, *args, label=a.label) if a.args else a.term

    def power(a: Atom, n: Any) -> Term:
        if a.head == "exp":
            return make("exp", rewritten(a.args[0], taken, change) * n)
        return of_atom(a) ** n

    return add(multiply(power(a, n) for a, n in m) * c for m, c in term.parts.items())


def _take_out(scope: Scope, e: Averaging, body: Term) -> Fact | None:
    known = listed(e.given)
    if not any(covers(known, variable) for variable in variables_in(body, e.outcome)):
        return None
    taken = scope.taken | body.free | e.at.free
    other = fresh(taken, integer=False)

    def elsewhere(a: Atom) -> Term | None:
        if e.outcome in a.free and beyond(known, variables_in(a.term, e.outcome)):
            return a.term if is_value(a) or a.args[0] == e.outcome.term else None
        return substitute(a.term, {e.outcome: other.term})

    marked = rewritten(body, taken | {other}, elsewhere)
    return infer("given_is_known", (e, other, marked)) if other in marked.free else None


def _at_own_outcome(scope: Scope, e: Averaging, body: Term) -> Fact | None:
    """E[Y | X = x], where x is the value of X, is E[Y | X]."""
    values = [a for u in e.at.atoms for arg in u.args[1:] for a in arg.atoms if is_value(a)]
    return scope.attempt("given_alike", e, values[0].args[-1], body) if values else None


def _through_sum(scope: Scope, e: Averaging, body: Term) -> Fact | None:
    for total in (a for a in body.atoms if a.head == "sum"):
        index, low, high, each = unbind(total, scope.taken | body.free | e.mean(ONE).free)
        rest = divide(body, ((total, 1),))
        if found := scope.attempt("mean_of_sum", e, (index, low, high), each * rest):
            return found
    return None


def instances(scope: Scope, kinds: tuple[str, ...], variables: list[Term]) -> Iterator[tuple]:
    """Each assumption of these kinds, with values of its indices that may suit the variables."""
    for law in (law for law in scope.premises.independence if law.kind in kinds):
        for at in bindings(law.terms, law.every, variables, spare=ONE):
            yield law, tuple(at)


def _drop_given(scope: Scope, e: Averaging, body: Term) -> Fact | None:
    known = listed(e.given)
    variables = [*variables_in(body, e.outcome), *known]
    for law, at in instances(scope, ("independent", "mutual"), variables) if known else ():
        fewer = (kept for n in range(len(known)) for kept in combinations(known[:MAX_FACTORS], n))
        for kept in fewer:
            if found := scope.attempt("irrelevant_given", law, at, e, multiply(kept), body):
                return found
    return None


def _factorise(scope: Scope, e: Averaging, body: Term) -> Fact | None:
    first, *others = factors_of(body)
    if not others or len(others) >= MAX_FACTORS:
        return None
    variables = [*variables_in(body, e.outcome), *listed(e.given)]
    for law, at in instances(scope, ("independent", "mutual"), variables):
        for chosen in product((False, True), repeat=len(others)):
            f = multiply([first, *(u for u, yes in zip(others, chosen, strict=True) if yes)])
            g = multiply(u for u, yes in zip(others, chosen, strict=True) if not yes)
            if g != ONE and (found := scope.attempt("mean_of_product", law, at, e, f, g)):
                return found
    return None


def _through_prod(scope: Scope, e: Averaging, body: Term) -> Fact | None:
    """A product of positive factors has become the exponential of sums."""
    (monomial,) = body.parts
    exponent = add(a.args[0] * n for a, n in monomial if a.head == "exp")
    ranges = [a for a in (*body.atoms, *exponent.atoms) if a.head in ("prod", "sum")]
    if not ranges or not scope.premises.independence:
        return None
    index, low, high, each = unbind(ranges[0], scope.taken | body.free | e.mean(ONE).free)
    if ranges[0].head == "sum":
        sums = {a: unbind(a, {index}) for a in exponent.atoms if a.head == "sum"}
        terms = {a: substitute(term, {own: index.term}) for a, (own, _, _, term) in sums.items()}
        each = make("exp", substitute(exponent, terms))
    whole = bind("prod", index, low, high, each)
    for law, at in instances(scope, ("mutual",), listed(e.given)):
        split = scope.attempt("mean_of_prod", law, at, e, (index, low, high), each)
        if split and (same := within(scope, e).equal(body, whole, depth=0)):
            return chain(congruent(e, same), split)
    return None


def _off_diagonal(scope: Scope, e: Averaging, body: Term) -> Fact | None:
    """E[X[i] X[j]] is E[X[i]²] where i = j, and may split elsewhere."""
    variables, atom = variables_in(body, e.outcome), e.mean(body)
    pairs = (zip(subscripts(a), subscripts(b), strict=False) for a, b in combinations(variables, 2))
    gaps = dict.fromkeys(u - v for pair in pairs for u, v in pair if OTHER not in (u, v))
    of_pairs = (s for head, s in scope.rules if head[0][0].head == "mean" and len(s.variables) > 1)
    may_split = scope.splits > 0 and (scope.premises.independence or any(of_pairs))
    for gap in gaps if may_split else ():
        lines = ((a, linear_in(gap, a)) for a in gap.atoms if a.head == "var")
        solved = [(a, line) for a, line in lines if line and line[0] in (1, -1)]
        cover = scope.sign(gap, NONZERO, BY_BOUNDS)
        if not solved or signs(cover) == ZERO or not signs(cover) & ZERO:
            continue
        elsewhere = scope.assume([Claim(gap, NONZERO)])
        off = elsewhere.form(atom)
        if not off.claim.gap:
            continue
        index, (slope, rest) = max(solved, key=lambda pair: pair[0].key)
        there = combine(index.term, rest * -slope, (slope, suppose(Claim(gap, ZERO))))
        on = congruence(lambda u, index=index: substitute(atom, {index: u}), there)
        jump = value(on) - value(off)
        target = value(off) + make("test", gap, label=ZERO) * jump
        branches = []
        for equation, holds in ((on, True), (off, False)):
            case = suppose(Claim(gap, ZERO if holds else NONZERO))
            decided = infer("decide_test", (gap, ZERO, holds), [case])
            branches.append(combine(atom, target, (1, equation), (-jump, decided)))
        return infer("cases", (branches[0].claim, gap, ZERO, NONZERO), [cover, *branches])
    return None


def _laws(scope: Scope, e: Averaging, body: Term) -> Iterator[tuple]:
    """Each variable in the body that has a law, with the law, its indices and what it is given."""
    for law in (law for law in scope.premises.independence if law.kind == "distribution"):
        pattern, indices = law.terms[0], law.every[:-2]
        for variable in variables_in(body, e.outcome):
            for at in bindings([pattern], indices, [variable], spare=ONE):
                chosen = dict(zip(indices, at, strict=True))
                if substitute(pattern, chosen) == variable:
                    yield variable, law, tuple(at), substitute(law.terms[1], chosen)


def _by_law(scope: Scope, e: Averaging, body: Term) -> Fact | None:
    for variable, law, at, _ in _laws(scope, e, body):
        random = value_at(variable, e.outcome.term)
        z = fresh(scope.taken | body.free | e.at.free, integer=random.integer)
        plain = substitute(body, {random.atoms[0]: z.term})
        if found := scope.attempt("mean_by_law", law, at, e, z, plain):
            return found
    return None


def _first_row(scope: Scope, e: Averaging, body: Term) -> Fact | None:
    variables = variables_in(body, e.outcome)
    for law, at in instances(scope, ("identical",), variables):
        patterns, given = law.at("identical", at)[1]
        own = beyond(listed(given), variables)
        if not own or beyond(listed(patterns), own):
            continue
        rows = {row_of(patterns, variable) for variable in own}
        if len(rows) > 1 or ONE in rows:
            continue
        row = fresh(scope.taken | body.free | e.mean(ONE).free)

        def moved(a: Atom, patterns: Term = patterns, row: Atom = row) -> Term | None:
            if not is_value(a) or a.args[-1] != e.outcome.term:
                return None if e.outcome in a.free else a.term
            slots = (subscripts(p) for p in listed(patterns) if family(p) == family(variable_of(a)))
            places = [k + 1 for each in slots for k, slot in enumerate(each) if slot == INDEX]
            args = (row.term if k in places else u for k, u in enumerate(a.args))
            return make("apply", *args, label=())

        general = rewritten(body, scope.taken | body.free | {row}, moved)
        arguments = law, at, e, general, row, rows.pop(), ONE
        if found := scope.attempt("identically_distributed", *arguments):
            return found
    return None


def _collapse(scope: Scope, e: Averaging, body: Term) -> Fact | None:
    """E[g(X) E[Y | X]] = E[g(X) Y]."""
    means = [
        f for f in factors_of(body) if any(_is_mean(a) and e.outcome in a.free for a in inside(f))
    ]
    if len(means) != 1 or not means[0].atom or not _is_mean(inner := means[0].atom):
        return None
    outcome, _, _, each = unbind(inner, scope.taken | body.free)
    whole = substitute(each, {outcome: e.outcome.term}) * divide(body, ((inner, 1),))
    wider = product_of([*listed(e.given), *variables_in(body, e.outcome)])
    same = within(scope, e).equal(body, conditional(e, wider, whole), depth=0)
    return same and chain(congruent(e, same), flip(scope.by("tower", e, wider, whole)))


def _is_mean(atom: Atom) -> bool:
    return atom.head == "mean"


def conditional(e: Averaging, wider: Term, body: Term) -> Term:
    return Averaging(e.outcome, e.outcome.term, wider).mean(body)


def conditionings(term: Term, outcome: Atom) -> list[Term]:
    """What is given in each conditional mean, outside other means, that is read at the outcome."""
    found: list[Term] = []
    for a in sorted((a for a in term.atoms if outcome in a.free), key=lambda a: a.key):
        if a.head not in MEANS:
            found += (given for arg in a.args for given in conditionings(arg, outcome))
        elif a.args[0] == outcome.term and is_closed(a.args[1]):
            found.append(a.args[1])
    return list(dict.fromkeys(found))


def _condition(scope: Scope, e: Averaging, body: Term) -> Fact | None:
    """E[g(X) Y] = E[g(X) E[Y | X]], if g holds a mean given X or something is known of that one."""
    present = conditionings(body, e.outcome)
    for given in dict.fromkeys([*present, *_assumed_conditionings(scope, e, body)]):
        wider = product_of([*listed(e.given), *listed(given)])
        known = listed(wider)
        rest = multiply(f for f in factors_of(body) if beyond(known, variables_in(f, e.outcome)))
        if rest == ONE or wider == e.given:
            continue
        inner, within_e = conditional(e, wider, rest), within(scope, e)
        if given in present or inner.atoms[0] not in inside(within_e.tidy(inner)):
            equation = within_e.form(conditional(e, wider, body))
            if value(equation) != body:
                return chain(scope.by("tower", e, wider, body), congruent(e, equation))
    return None


def _assumed_conditionings(scope: Scope, e: Averaging, body: Term) -> Iterator[Term]:
    for head, schema in scope.rules:
        for a in (a for a, _ in head if _is_mean(a) and a.args[1] != ONE):
            indices = tuple(v for v in schema.variables if v in a.args[1].free)
            for at in bindings([a.term], indices, [body]):
                yield substitute(a.args[1], dict(zip(indices, at, strict=True)))
    variables = variables_in(body, e.outcome)
    for law, at in instances(scope, ("independent", "mutual"), variables):
        yield law.at(law.kind, at)[1][-1]
    for variable, _, _, given in _laws(scope, e, body):
        yield product_of([*listed(given), *(other for other in variables if other != variable)])


_MOVES = (
    _at_own_outcome,
    _take_out,
    _through_sum,
    _drop_given,
    _factorise,
    _through_prod,
    _off_diagonal,
    _by_law,
    _first_row,
    marginals.reweighted,
    _collapse,
    _condition,
)
