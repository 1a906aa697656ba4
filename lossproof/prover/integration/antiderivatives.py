"""Find an antiderivative by undetermined coefficients. The kernel differentiates it to check.

Each product in the integrand suggests some candidates. Their derivatives are brought to echelon
form, and whatever products those bring in suggest more. Integration by parts is a special case.
"""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction

from lossproof.kernel import KernelError
from lossproof.kernel.calculus import differentiate
from lossproof.kernel.logic import Fact
from lossproof.kernel.terms import NONZERO, POS, Atom, Monomial, Term, make
from lossproof.prover.facts import chain
from lossproof.prover.integration.totals import Total, body_of, exponent_in
from lossproof.prover.polynomials import NIL, ONE, divide, rank, term_of

MAX_CANDIDATES = 48
_HALF = Fraction(1, 2)
Row = dict[Monomial, Term]


def closed_form(total: Total) -> Fact | None:
    try:
        primitive = _Elimination(total).solve()
    except KernelError:  # something in it has no derivative
        return None
    if primitive is None:
        return None
    for weighted in (False, True) if len(total.domain.ends) < 2 else (False,):
        if theorem := total.attempt("antiderivative", total.domain, primitive, weighted):
            first = total.rewritten(body_of(theorem.claim.left.atoms[0], total.variable))
            return first and chain(first, theorem)
    return None


class _Elimination:
    def __init__(self, total: Total) -> None:
        self.total, self.z = total, total.variable.term
        # A pivot, a derivative in which its coefficient is 1, and what that is the derivative of.
        self.rows: list[tuple[Monomial, Row, Term]] = []

    def solve(self) -> Term | None:
        total = self.total
        rest, primitive = total.grouped(total.body), NIL
        tried: set[Term] = set()
        seen = list(rest)
        for monomial in seen:
            for candidate in self._candidates(monomial):
                if candidate in tried:
                    continue
                tried.add(candidate)
                if len(tried) > MAX_CANDIDATES:
                    return None
                row = total.grouped(self._slope(candidate))
                seen += [each for each in row if each not in seen]
                self._insert(row, candidate)
                rest, primitive = self._reduced(rest, primitive)
                if not rest:
                    return -primitive
        return None

    def _slope(self, term: Term) -> Term:
        total = self.total
        return total.within.tidy(differentiate(term, total.variable, total.within.taken)[1])

    def _reduced(self, row: Row, source: Term) -> tuple[Row, Term]:
        tidy = self.total.scope.tidy
        for pivot, other, origin in self.rows:
            if times := row.get(pivot):
                changed = {m: tidy(row.get(m, NIL) - times * c) for m, c in other.items()}
                row = {m: c for m, c in (row | changed).items() if c and m != pivot}
                source -= times * origin
        return row, source

    def _insert(self, row: Row, source: Term) -> None:
        scope = self.total.scope
        row, source = self._reduced(row, source)
        for pivot in sorted(row, key=rank, reverse=True):
            if scope.has(row[pivot], NONZERO):
                scale = scope.tidy(make("inv", row[pivot]))
                row = {m: scope.tidy(c * scale) for m, c in row.items()}
                self.rows.append((pivot, row, source * scale))
                return

    def _candidates(self, monomial: Monomial) -> Iterator[Term]:
        product = term_of(monomial)
        for atom, n in monomial:
            if atom.head in ("sin", "cos"):
                other = make("cos" if atom.head == "sin" else "sin", *atom.args)
                yield from (divide(product, ((atom, 1),)) * other, product)
            elif atom.head == "pow":
                raised = make("pow", atom.args[0], atom.args[1] + 1)
                yield from self._over_slope(divide(product, ((atom, 1),)) * raised, atom.args[0])
            elif atom.head == "apply":
                yield from self._lowered(atom, divide(product, ((atom, 1),)))
            elif atom.head == "inv":
                yield from self._of_inverse(atom, product, int(n))
        exponent = exponent_in(monomial)
        for _, part in self.total.parts(exponent):
            is_power = part.atom and part.atom.head == "log"
            base = part.atoms[0].args[0] if is_power else part
            yield from self._over_slope(product * base if is_power else product, base)
        quadratic = self.total.polynomial(exponent)
        if quadratic and max(quadratic) == 2 and self.total.scope.has(-quadratic[2], POS):
            centred = self.z + quadratic.get(1, NIL) * make("inv", quadratic[2]) * _HALF
            yield make("erf", make("pow", -quadratic[2], _HALF) * centred)
        if not exponent or not self.total.polynomial(exponent):
            yield product * self.z

    def _over_slope(self, product: Term, inner: Term) -> Iterator[Term]:
        """The product without the derivative of `inner`, as a substitution would leave it."""
        slope = self.total.parts(self._slope(inner))
        if len(slope) == 1:
            quotient = self.total.within.tidy(product * make("inv", slope[0][1]))
            if all(a.head != "inv" or a in product.atoms for a in quotient.atoms):
                yield quotient
        if len(slope) != 1 or slope[0][1] != ONE:
            yield product

    def _lowered(self, call: Atom, rest: Term) -> Iterator[Term]:
        """One derivative fewer of an unknown function."""
        for at in dict.fromkeys(call.label):
            label = list(call.label)
            label.remove(at)
            lower = make("apply", *call.args, label=tuple(label))
            yield from self._over_slope(rest * lower, call.args[1 + at])

    def _of_inverse(self, atom: Atom, product: Term, n: int) -> Iterator[Term]:
        base, rest = atom.args[0], divide(product, ((atom, 1),))
        if n > 1:
            yield from self._over_slope(rest, base)
            yield rest * self.z
            return
        yield make("log", base)
        if rest != ONE:
            yield from self._over_slope(rest * make("log", base), base)
        quadratic = self.total.polynomial(base)
        if quadratic and max(quadratic) == 2:
            c, b, a = (quadratic.get(power, NIL) for power in range(3))
            if self.total.scope.has(width := a * c * 4 - b * b, POS):
                yield make("atan", (a * self.z * 2 + b) * make("pow", width, -_HALF))
