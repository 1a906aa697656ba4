"""How each function is rewritten, once its arguments are in normal form."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction

from sympy import factorint

from lossproof.kernel.logic import Fact
from lossproof.kernel.primitives import ODD
from lossproof.kernel.terms import (
    NEG,
    NONNEG,
    NONZERO,
    POS,
    ZERO,
    Atom,
    Term,
    add,
    lift,
    make,
)
from lossproof.prover.context import Scope
from lossproof.prover.facts import (
    chain,
    combine,
    congruence,
    flip,
    forward,
    in_atom,
    infer,
    isolate,
    known,
    signs,
    square,
    value,
)
from lossproof.prover.normal import densities, powers
from lossproof.prover.polynomials import (
    NIL,
    ONE,
    constant,
    integer_part,
    is_trivial,
    leading,
    primitive,
    term_of,
)

MAX_SHIFT = 40  # how far an argument is stepped by Γ(u + 1) = u Γ(u)
_RIGHT_ANGLE = make("pi") * Fraction(1, 2)


def step(scope: Scope, atom: Atom) -> Fact | None:
    rewrite = _STEPS.get(atom.head)
    return rewrite(scope, atom, atom.args[0]) if rewrite else None


def exponent_of(term: Term) -> Term | None:
    """u, if the term is exp(u)."""
    ((monomial, c), *more) = term.parts.items() or [((), 0)]
    if more or c != 1 or not monomial or any(a.head != "exp" for a, _ in monomial):
        return None
    return add(a.args[0] * n for a, n in monomial)


def _over_factors(scope: Scope, atom: Atom, rule: str) -> Fact | None:
    equation, factors = scope.factor(atom.args[0])
    if is_trivial(factors, atom.args[0]):
        return None
    rewritten = in_atom(atom, equation)
    whole = forward(scope.sign(atom.args[0], NONZERO), equation) if atom.head == "log" else None
    split = scope.attempt(rule, *factors, using=[whole] if whole else [])
    return split and chain(rewritten, split)


def early_log(scope: Scope, atom: Atom) -> Fact | None:
    """Split the log of a product before its factors are multiplied out."""
    u = atom.args[0]
    if u.atom and u.atom.head == "prod":
        return scope.attempt("log_of_prod", *scope.open(u.atom))
    if u.atom and u.atom.head == "inv":
        return infer("log_of_inverse", u.atom.args)
    if (exponent := exponent_of(u)) is not None:
        return infer("log_of_exp", (exponent,))
    if len(u.parts) == 1 and not u.atom and u.number is None:
        ((monomial, c),) = u.parts.items()
        factors = [(term_of([(a, n)]), 1) if a.head == "exp" else (a.term, n) for a, n in monomial]
        return scope.attempt("log_of_product", (lift(c), 1), *factors)
    return None


def _log(scope: Scope, atom: Atom, u: Term) -> Fact | None:
    if u.number is not None:
        return _log_of_number(scope, u) if u else None
    if u.atom and u.atom.head == "abs":
        size = scope.attempt("exp_of_log", u.atom.args[0])
        return size and chain(
            in_atom(atom, flip(size)), infer("log_of_exp", (make("log", u.atom.args[0]),))
        )
    if u.atom and u.atom.head == "pow" and u.atom.args[0].number == -1:
        square = scope.attempt("log_of_product", (u, 2))
        one = congruence(lambda v: make("log", v), powers.alternating_square(scope, u.atom))
        parts = (Fraction(-1, 2), square), (Fraction(1, 2), chain(one, scope.by("log_of_product")))
        return square and combine(atom.term, NIL, *parts)  # type: ignore[arg-type]
    return _over_factors(scope, atom, "log_of_product")


def _log_of_number(scope: Scope, u: Term) -> Fact | None:
    number = Fraction(u.number or 0)
    if number.denominator > 1:
        cleared = scope.by("log_of_product", (u, 1), (lift(number.denominator), 1))
        return isolate(make("log", u), cleared)
    primes = factorint(number.numerator, limit=10_000, use_rho=False, use_pm1=False, use_ecm=False)
    return scope.by("log_of_product", *((lift(int(p)), int(n)) for p, n in sorted(primes.items())))


def _inverse(scope: Scope, atom: Atom, u: Term) -> Fact | None:
    if (exponent := exponent_of(u)) is not None:
        inverse = make("exp", -exponent)
        return combine(atom.term, inverse, (inverse, scope.by("inverse", u)))
    inner = u.atom
    if inner and inner.head == "inv":
        return infer("inverse_of_inverse", inner.args)
    if inner and inner.head == "pow" and inner.args[0].number == -1:
        square = powers.alternating_square(scope, inner)
        return combine(atom.term, u, (u, scope.by("inverse", u)), (-atom.term, square))
    if inner and inner.head == "gamma":
        z = inner.args[0]
        if not scope.has(z, POS) and scope.has(z + 3, POS):
            return infer("inverse_gamma_step", (z,))
    return _over_factors(scope, atom, "inverse_of_product")


def _abs(scope: Scope, atom: Atom, u: Term) -> Fact | None:
    found = scope.sign(u)
    if not signs(found) & NEG or not signs(found) & POS:
        return infer("abs_value", (u, bool(signs(found) & NEG)), [found])
    return _over_factors(scope, atom, "abs_of_product")


def _test(scope: Scope, atom: Atom, u: Term) -> Fact | None:
    found = scope.sign(u)
    if not signs(found) & atom.label or not signs(found) & ~atom.label:
        return infer("decide_test", (u, atom.label, not signs(found) & ~atom.label), [found])
    scale, plain = primitive(u)
    if scale != 1 or atom.label not in (POS, ZERO):
        return infer("test_parts", (plain, scale, atom.label))
    if atom.label == POS and signs(found) == NONNEG:
        never = infer("decide_test", (u, NEG, False), [found])
        return isolate(atom.term, chain(flip(never), infer("test_parts", (u, 1, NEG))))
    return None


def _gamma(scope: Scope, atom: Atom, u: Term) -> Fact | None:
    if u.number in (1, Fraction(1, 2)):
        return known("gamma one" if u.number == 1 else "gamma half")
    if 1 <= constant(u) <= MAX_SHIFT and scope.has(u - 1, POS):
        return scope.by("gamma_step", u - 1)
    if -MAX_SHIFT <= constant(u) < 0 and (unit := scope.unit(u)):
        inverse, up = make("inv", u), scope.by("gamma_step", u)
        return combine(atom.term, up.claim.left * inverse, (-inverse, up), (-atom.term, unit))
    return None


def _polygamma(scope: Scope, atom: Atom, u: Term) -> Fact | None:
    if 1 <= constant(u) <= MAX_SHIFT:
        return scope.attempt("polygamma_step", atom.label, u - 1)
    up = scope.attempt("polygamma_step", atom.label, u) if -MAX_SHIFT <= constant(u) < 0 else None
    return up and isolate(atom.term, up)


def _floor(scope: Scope, atom: Atom, u: Term) -> Fact | None:
    if whole := integer_part(u):
        return infer("floor_shift", (u - whole, whole))
    return scope.attempt("floor_value", u, NIL) or scope.attempt("floor_value", u, -ONE)


def _odd(scope: Scope, atom: Atom, u: Term) -> Fact | None:
    if not u:
        return isolate(atom.term, known(f"{atom.head} odd"))
    if atom.head == "atan" and u == ONE:
        return isolate(atom.term, known("atan one"))
    return known(f"{atom.head} odd", u) if u.parts[leading(u)] < 0 else None


def _circular(scope: Scope, atom: Atom, u: Term) -> Fact | None:
    c = u.parts[leading(u)] if u else 0
    if u.parts.keys() == _RIGHT_ANGLE.parts.keys() and 2 * c in range(1, MAX_SHIFT):
        name = f"{atom.head} {'right angle' if u == _RIGHT_ANGLE else 'sum'}"
        return known(name, _RIGHT_ANGLE, u - _RIGHT_ANGLE)
    if c > 0:
        first = term_of(leading(u), c if len(u.parts) > 1 else 1)
        split = len(u.parts) > 1 or (c.denominator == 1 and 1 < c <= 8)
        return known(f"{atom.head} sum", first, u - first) if split else None
    return _odd(scope, atom, u) if atom.head == "sin" else known("cos even" if u else "cos zero", u)


_STEPS: dict[str, Callable[[Scope, Atom, Term], Fact | None]] = {
    "log": _log,
    "inv": _inverse,
    "abs": _abs,
    "test": _test,
    "gamma": _gamma,
    "polygamma": _polygamma,
    "floor": _floor,
    **dict.fromkeys(ODD, _odd),
    "sin": _circular,
    "cos": _circular,
    "pow": lambda scope, atom, base: powers.step(scope, atom, base, atom.args[1]),
    "density": lambda scope, atom, targets: densities.step(scope, atom),
}


def relations(scope: Scope, atom: Atom) -> list[Fact]:
    """Equations that replace a monomial holding this atom by simpler ones."""
    u = atom.args[0] if atom.args else NIL
    if atom.head == "inv" or (atom.head, atom.label) == ("test", ZERO):
        identity = scope.unit(u) if atom.head == "inv" else known("delta", u)
        return [isolate(term_of(leading(u)) * atom.term, identity)] if identity else []
    if atom.head == "abs":
        squared = chain(flip(infer("abs_of_product", ((u, 2),))), _abs_of_square(scope, u))
        return [chain(squared, scope.form(value(squared)))]
    if atom.head == "cos":
        return [known("circle", u)]
    return powers.relations(scope, atom) if atom.head == "pow" else []


def _abs_of_square(scope: Scope, u: Term) -> Fact:
    return infer("abs_value", (u * u, False), [square(u)])


def whole_power(scope: Scope, atom: Atom, n: int) -> Fact | None:
    """exp(n log u) = |u|^n, in normal form."""
    log = atom.args[0].atom
    if not log or log.head != "log":
        return None
    if ("whole", atom, n) not in scope.memo:
        scope.memo["whole", atom, n] = None
        if size := scope.attempt("exp_of_log", log.args[0]):
            if n < 0:
                inverted = congruence(lambda u: make("inv", u), size)
                reciprocal = _inverse(scope, inverted.claim.left.atoms[0], atom.term)
                size = chain(flip(reciprocal or inverted), inverted)
            size = chain(size, scope.form(value(size)))
            scope.memo["whole", atom, n] = congruence(lambda u: u ** abs(n), size)
    return scope.memo.get(("whole", atom, n))
