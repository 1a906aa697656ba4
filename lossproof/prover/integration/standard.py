"""Recognise the Gaussian, gamma and beta integrals, by reading a product as powers of bases."""

from __future__ import annotations

from typing import NamedTuple

from lossproof.kernel.logic import Fact
from lossproof.kernel.terms import NEG, Term, add, lift, make
from lossproof.prover.integration.totals import Total, exponent_in
from lossproof.prover.polynomials import NIL, ONE, term_of


class PowerProduct(NamedTuple):
    """± Π |base|^power · exp(exponent), perhaps times the log of one base."""

    powers: dict[Term, Term]
    odd: list[Term]  # the bases whose sign stays
    exponent: Term
    logged: Term | None


def power_product(total: Total, product: Term) -> PowerProduct | None:
    """For a product of varying atoms."""
    (monomial,) = product.parts
    exponent = exponent_in(monomial)
    found: list[tuple[Term, Term]] = []
    for power, part in total.parts(exponent):
        if part.atom and part.atom.head == "log":
            found.append((part.atom.args[0], power))
            exponent -= power * part
    odd, logged = [], None
    for atom, n in monomial:
        if atom.head == "log" and n == 1 and logged is None:
            found.append((logged := atom.args[0], NIL))
        elif atom.head in ("var", "inv"):
            base = atom.args[0] if atom.args else atom.term
            found.append((base, lift(-n if atom.args else n)))
            odd += [base] if n % 2 else []
        elif atom.head != "exp":
            return None
    powers = {base: add(power for other, power in found if other == base) for base, _ in found}
    return PowerProduct(powers, odd, exponent, logged)


def closed_form(total: Total, factor: Term, product: Term) -> Fact | None:
    """For a body that is `factor · product` inside its range."""
    shape = power_product(total, product)
    if shape is None:
        return None
    if not total.domain.ends:
        return _gaussian(total, factor, shape)
    for base in shape.odd:
        factor = -factor if total.within.has(base, NEG) else factor
    if len(total.domain.ends) == 2:
        return None if shape.exponent else _beta(total, factor, shape)
    if total.low != NIL:
        return None
    return (_gamma if shape.exponent else _beta_to_infinity)(total, factor, shape)


def _gaussian(total: Total, factor: Term, shape: PowerProduct) -> Fact | None:
    z = total.variable
    n, exponent = shape.powers.get(z.term, NIL).number, total.polynomial(shape.exponent)
    if shape.powers.keys() - {z.term} or shape.logged or type(n) is not int:
        return None
    if exponent is None or max(exponent, default=0) != 2:
        return None
    arguments = z, n, -exponent[2], exponent.get(1, NIL), total.convergence
    standard = total.attempt("gaussian_integral", *arguments)
    return standard and total.as_multiple(factor, standard)


def binomial(total: Total, term: Term) -> tuple[Term, Term, Term] | None:
    """(a, b, c), if the term is a + b z^c."""
    groups = total.grouped(term)
    constant = groups.pop((), NIL)
    if len(groups) != 1:
        return None
    ((monomial, slope),) = groups.items()
    shape = power_product(total, term_of(monomial))
    if not shape or shape.exponent or shape.logged or shape.powers.keys() != {total.variable.term}:
        return None
    return constant, slope, shape.powers[total.variable.term]


def _gamma(total: Total, factor: Term, shape: PowerProduct) -> Fact | None:
    z, decay = total.variable, binomial(total, shape.exponent)
    if decay is None or shape.powers.keys() - {z.term}:
        return None
    _, slope, c = decay
    order = total.scope.tidy((shape.powers.get(z.term, NIL) + 1) * make("inv", c))
    weights = (NIL, ONE) if shape.logged else (ONE, NIL)
    arguments = z, order, -slope, c, weights, total.convergence
    standard = total.attempt("gamma_integral", *arguments)
    return standard and total.as_multiple(factor, standard)


def _beta(total: Total, factor: Term, shape: PowerProduct) -> Fact | None:
    orders, weights = [ONE, ONE], [NIL if shape.logged else ONE, NIL, NIL]
    for base, power in shape.powers.items():
        line = total.polynomial(base)
        if line is None or max(line) != 1:
            return None
        zeros = [not total.scope.tidy(total.at(base, end)) for end in total.domain.ends]
        if not any(zeros):
            return None
        side, size = zeros.index(True), _log(line[1])
        orders[side] += power
        factor *= make("exp", power * size)
        if base == shape.logged:
            weights[0], weights[1 + side] = size, ONE
    standard = total.rule("beta_integral", *orders, tuple(weights))
    return standard and total.as_multiple(factor, standard)


def _beta_to_infinity(total: Total, factor: Term, shape: PowerProduct) -> Fact | None:
    z, tidy = total.variable, total.scope.tidy
    bases = [base for base in shape.powers if base != z.term]
    if len(bases) != 1 or (found := binomial(total, bases[0])) is None:
        return None
    (constant, slope, c), power = found, shape.powers[bases[0]]
    p = tidy((shape.powers.get(z.term, NIL) + 1) * make("inv", c))
    weights = {None: (ONE, NIL, NIL), z.term: (NIL, ONE, NIL)}.get(
        shape.logged, (_log(slope), NIL, ONE)
    )
    arguments = z, p, -power - p, constant * make("inv", slope), c, weights, total.convergence
    standard = total.attempt("beta_integral_to_infinity", *arguments)
    return standard and total.as_multiple(factor * make("exp", power * _log(slope)), standard)


def _log(term: Term) -> Term:
    return NIL if term.number in (1, -1) else make("log", term)
