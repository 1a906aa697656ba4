"""Changes of variable and of range: those that standardise, and those that are worth a try."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction

from lossproof.kernel import KernelError
from lossproof.kernel.calculus import differentiate
from lossproof.kernel.logic import Fact
from lossproof.kernel.terms import NEG, NONNEG, POS, Term, fresh, make, substitute
from lossproof.prover.facts import chain, signs
from lossproof.prover.integration import standard
from lossproof.prover.integration.totals import Total, body_of, exponent_in
from lossproof.prover.polynomials import NIL, ONE, inside


def affine(total: Total, slope: Term, offset: Term) -> Fact | None:
    """Make slope · z + offset the new variable."""
    sign = signs(total.scope.sign(slope))
    if sign not in (NEG, POS) or (slope == ONE and not offset):
        return None
    scale = total.scope.tidy(make("inv", slope))
    return total.rule("affine_substitution", total.body, scale, -offset * scale, sign)


def kinks(total: Total) -> Iterator[Term]:
    """Where a condition or an absolute value that is linear in the variable changes."""
    for atom in total.varying:
        line = total.polynomial(atom.args[0]) if atom.head in ("abs", "test") else None
        if line and max(line) == 1 and total.scope.unit(line[1]):
            yield total.scope.tidy(-line.get(0, NIL) * make("inv", line[1]))


def at_kink(total: Total) -> Fact | None:
    for place in (p for p in kinks(total) if p.integer or not total.variable.integer):
        sides = [claim.at({total.variable: place}).gap for claim in total.domain.inside()]
        if all(total.scope.tidy(gap) and total.scope.has(gap, NONNEG) for gap in sides):
            return split(total, place)
    return None


def split(total: Total, middle: Term) -> Fact | None:
    if total.variable.integer:
        return total.rule("series_start", total.body, middle)
    return total.rule("split_range", total.body, middle)


def standard_argument(total: Total) -> Fact | None:
    """Change the variable so that the first unknown function is taken at the variable itself."""
    places = [
        ((atom.args[0].key, at), argument)
        for atom in total.varying
        if atom.head == "apply"
        for at, argument in enumerate(atom.args[1:])
        if not total.domain.is_constant(argument)
    ]
    first = min((name for name, _ in places), default=None)
    arguments = {argument for name, argument in places if name == first}
    if not arguments or total.variable.term in arguments:
        return None
    argument = min(arguments, key=lambda u: u.key)
    line = total.polynomial(argument)
    if line and max(line) == 1 and (step := affine(total, line[1], line.get(0, NIL))):
        return step
    if total.variable.integer:
        return None
    for head, undo in (("exp", "log"), ("log", "exp")):
        if argument == make(head, total.variable.term):
            return total.rule(f"{undo}_substitution", total.body)
    if (found := standard.binomial(total, argument)) and (step := _power(total, found[2])):
        return step
    return None if total.convergence else _smooth(total, argument)


def _power(total: Total, c: Term) -> Fact | None:
    """Make z^c the new variable."""
    sign = signs(total.scope.sign(c))
    if c == ONE or sign not in (NEG, POS):
        return None
    return total.rule("power_substitution", total.body, total.scope.tidy(make("inv", c)), sign)


def _smooth(total: Total, inner: Term) -> Fact | None:
    """∫ f(g(z)) g'(z) dz, where the body has the variable nowhere else."""
    z, hole = total.variable, fresh(total.within.taken | total.body.free, integer=False).term
    calls = {
        a: make("apply", *(hole if u == inner else u for u in a.args), label=a.label)
        for a in total.varying
        if a.head == "apply" and inner in a.args
    }
    try:
        slope = total.within.tidy(differentiate(inner, z, total.within.taken)[1])
    except KernelError:
        return None
    body, divisors = total.parts(substitute(total.body, calls)), total.parts(slope)
    if len(body) != 1 or len(divisors) != 1 or body[0][1] != divisors[0][1]:
        return None
    outer = substitute(body[0][0] * make("inv", divisors[0][0]), {hole.atoms[0]: z.term})
    theorem = total.attempt("smooth_substitution", total.domain, outer, inner)
    first = theorem and total.rewritten(body_of(theorem.claim.left.atoms[0], z))
    return first and theorem and chain(first, theorem)


def trials(total: Total, product: Term) -> Iterator[Fact | None]:
    """Steps that may lead to a standard integral, the likeliest first."""
    if total.variable.integer:
        return
    arguments = [a.args[0] for a in inside(product) if total.varies(a) and a.args]
    exponent = exponent_in(*product.parts)
    if step := _out_of_exponential(total, arguments) or _centred(total, [exponent, *arguments]):
        yield step
        return
    for inner in (*(part for _, part in total.parts(exponent)), *arguments):
        if found := standard.binomial(total, inner):
            yield _power(total, found[2])
    (log,) = make("log", total.variable.term).atoms
    if log in product.atoms or any(dict(monomial).get(log, 0) > 1 for monomial in exponent.parts):
        yield total.rule("exp_substitution", total.body)
    yield from _towards_zero(total, exponent)


def _out_of_exponential(total: Total, arguments: list[Term]) -> Fact | None:
    """Where exp(c z) stands inside another function, make c = 1 and then exp z the variable."""
    for monomial in (monomial for argument in arguments for monomial in argument.parts):
        line = total.polynomial(exponent_in(monomial))
        if line and max(line) == 1:
            is_plain = line[1] == ONE
            return (
                total.rule("log_substitution", total.body)
                if is_plain
                else affine(total, line[1], NIL)
            )
    return None


def _centred(total: Total, terms: list[Term]) -> Fact | None:
    """Complete the first square."""
    for quadratic in map(total.polynomial, terms):
        if quadratic and max(quadratic) == 2 and 1 in quadratic:
            return affine(total, ONE, quadratic[1] * make("inv", quadratic[2]) * Fraction(1, 2))
    return None


def _towards_zero(total: Total, exponent: Term) -> Iterator[Fact | None]:
    """Ways to a range that starts at 0, as those of the standard integrals do."""
    _, low, high = total.domain
    if low is None:
        yield split(total, NIL) if high is None else affine(total, -ONE, NIL)
    elif low:
        if max(total.polynomial(exponent) or [0]) != 2:  # a shift would undo a completed square
            yield affine(total, ONE, -low)
        if high is None:
            yield None if exponent else _power(total, -ONE)
            yield split(total, NIL)
