"""Put a term over one denominator and split it into irreducible factors."""

from __future__ import annotations

import math
from fractions import Fraction

import flint

from lossproof.kernel.limits import spend
from lossproof.kernel.logic import Fact
from lossproof.kernel.terms import Atom, Monomial, Number, Term, add, lift, make, multiply
from lossproof.prover.context import Scope
from lossproof.prover.facts import chain, combine, same, value
from lossproof.prover.polynomials import NIL, ONE, Factors, by_power, primitive, term_of

MAX_DEGREE = 64
MAX_TERMS = 2000


def factor(scope: Scope, term: Term) -> tuple[Fact, Factors]:
    """term = a product of powers of a number, an exponential, atoms and primitive polynomials."""
    scope = scope.home(term)
    if ("factor", term) not in scope.memo:
        equation, top, inverses = together(scope, term)
        scope.memo["factor", term] = equation, _split(top) + inverses
    return scope.memo["factor", term]


def together(scope: Scope, term: Term) -> tuple[Fact, Term, Factors]:
    """term = numerator · inverses, as far as the denominators are known not to be zero."""
    equation, top = same(term), term
    inverses: Factors = []
    for atom in term.atoms if len(term.parts) > 1 else ():
        unit = scope.unit(atom.args[0]) if atom.head == "inv" and atom in top.atoms else None
        if unit is None:
            continue
        powers, below, one = by_power(top, atom), atom.args[0], unit.claim.left
        k = int(max(powers))
        spend(k * len(top.parts) * len(below.parts))
        new = add(c * below ** int(k - j) for j, c in powers.items())
        cofactor = add(
            c * atom.term ** int(j) * one**m for j, c in powers.items() for m in range(int(k - j))
        )
        reduced = scope.reduce(new)
        outside = multiply(u**n for u, n in inverses)
        inverses.append((atom.term, k))
        whole = outside * atom.term**k
        step = combine(
            value(equation), value(reduced) * whole, (-cofactor * outside, unit), (whole, reduced)
        )
        equation, top = chain(equation, step), value(reduced)
    return (equation, top, inverses) if top else (equation, NIL, [])


def _split(term: Term) -> Factors:
    if not term:
        return [(term, 1)]
    spend(len(term.parts) * len(term.atoms) // 16)
    shared = _content(term)
    exps = make("exp", add(a.args[0] * n for a, n in shared if a.head == "exp"))
    factors = [(a.term, int(n)) for a, n in shared if a.head != "exp"] + [(exps, 1)]
    powers = dict(shared)
    rest = Term({_without(monomial, powers): c for monomial, c in term.parts.items()})
    scale, rest = primitive(rest)
    for piece, n in _irreducibles(rest):
        sign, piece = primitive(piece)
        scale *= sign**n
        factors.append((piece, n))
    return [(u, n) for u, n in [(lift(scale), 1), *factors] if u != ONE]


def _content(term: Term) -> Monomial:
    monomials = [dict(monomial) for monomial in term.parts]
    least = ((a, min(m.get(a, 0) for m in monomials)) for a in term.atoms)
    return tuple(factor for factor in least if factor[1])


def _without(monomial: Monomial, powers: dict[Atom, Number]) -> Monomial:
    if not powers:
        return monomial
    have = dict(monomial)
    (result,) = multiply(
        term_of([(a, n if n.denominator > 1 else int(n))])
        for a in {**have, **powers}
        if (n := have.get(a, 0) - powers.get(a, 0))
    ).parts
    return result


def _irreducibles(term: Term) -> Factors:
    atoms = sorted(term.atoms, key=lambda a: a.key)
    rows = [[dict(monomial).get(a, 0) for a in atoms] for monomial in term.parts]
    columns = list(zip(*rows, strict=True))
    steps = [math.lcm(*(n.denominator for n in column)) for column in columns]
    degrees = [max(column) * step for column, step in zip(columns, steps, strict=True)]
    # A polynomial without a common factor, in which one atom stands once and alone, is prime.
    lone = any(sum(column) * step == 1 for column, step in zip(columns, steps, strict=True))
    if not atoms or lone or max(degrees) > MAX_DEGREE or len(rows) > MAX_TERMS:
        return [(term, 1)]
    spend(len(rows) * len(atoms) // 4)
    # Over the rationals, because python-flint fails to sort integer factors with long coefficients.
    ring = flint.fmpq_mpoly_ctx.get(("x", len(atoms)), "lex")
    exponents = (tuple(int(n * step) for n, step in zip(row, steps, strict=True)) for row in rows)
    unit, pieces = ring.from_dict(
        dict(zip(exponents, map(int, term.parts.values()), strict=True))
    ).factor()

    def power(a: Atom, n: int, step: int) -> Term:
        return make("exp", a.args[0] * Fraction(n, step)) if a.head == "exp" else a.term**n

    def rebuild(piece: flint.fmpq_mpoly) -> Term:
        parts = zip(piece.monoms(), piece.coeffs(), strict=True)
        return add(multiply(map(power, atoms, map(int, m), steps)) * int(c.p) for m, c in parts)

    found = sorted(((rebuild(piece), int(n)) for piece, n in pieces), key=lambda f: f[0].key)
    return [*found, (lift(int(unit.p)), 1)]
