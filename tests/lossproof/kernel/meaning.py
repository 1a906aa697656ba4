"""What a kernel term is worth, following the list at the top of `terms.py`.

The arithmetic is the refuter's: exact rationals, and balls for the rest. Only the conventions
that make every function total are added here. No term is built or rewritten on the way.
"""

from copy import copy
from functools import cache
from itertools import product
from zlib import crc32

from flint import fmpq

from lossproof.kernel.domains import CONVERGENCE
from lossproof.kernel.logic import Assumption, Claim
from lossproof.kernel.matrices import MATRICES, OF_MATRICES
from lossproof.kernel.terms import NEG, POS, REAL_BINDERS, TOTALS, ZERO
from lossproof.refuter.integration import totals
from lossproof.refuter.integration.tracing import Divergent, is_varying
from lossproof.refuter.limits import Abstain, meter
from lossproof.refuter.numbers import functions as fn
from lossproof.refuter.numbers.reals import Ball, add_reals, enclose, multiply_reals, positive_power
from lossproof.refuter.numbers.signs import sign as traced_sign
from tests.lossproof.kernel import matrix_meaning

BITS = 320
NIL, ONE = fmpq(0), fmpq(1)
WHOLE = [fmpq(n) for n in (-2, -1, 0, 0, 1, 1, 2, 3)]
REAL = [*WHOLE, fmpq(-3, 2), fmpq(-1, 2), fmpq(1, 3), fmpq(1, 2), fmpq(5, 2)]
# "For all" is tried on these. Generated ranges and kinks lie inside them.
EVERY_WHOLE = [fmpq(n) for n in sorted(range(-7, 9), key=abs)]
EVERY_REAL = sorted(set(REAL), key=abs)


def sign(value):
    """A ball that still holds zero at about 90 digits, or 7 after quadrature, counts as zero."""
    if is_varying(value):
        return traced_sign(value)  # inside an integral, which must hear of it
    if type(value) is Ball:
        tolerance = 1e-4 if value.box.contains(0) and has_quadrature(value) else 1e-50
        value = enclose(value, BITS) if value.box.contains(0) else value.box
        if not (value > 0 or value < 0 or value.rad() < tolerance):
            raise Abstain("too wide a ball")
    return 1 if value > 0 else -1 if value < 0 else 0


def has_quadrature(value):
    return type(value) is Ball and (
        callable(value.operation) or any(map(has_quadrature, value.args))
    )


def has_sign(value, signs):
    return bool(signs & (ZERO, POS, NEG)[sign(value)])


def snapped(value):
    """A ball around an integer becomes that integer, so that edges are met exactly."""
    if type(value) is not Ball or value.varying:
        return value
    if not abs(value.box) < 10**15:
        raise Abstain("too large a value")
    nearest = fmpq(round(float(value.box)))
    return value if sign(value - nearest) else nearest


def size(u):
    return u * sign(u)


def inverse(u):
    return fn.inverse(u) if sign(u) else NIL


def power(base, exponent):
    if not sign(base):
        return NIL if sign(exponent) else ONE
    if is_varying(exponent):
        return fn.power(base, exponent)
    flips = sign(base) < 0 and int(fn.floor(exponent).p) % 2
    return positive_power(size(base), exponent) * (-1 if flips else 1)


def is_pole(u):
    return type(u) is fmpq and u.q == 1 and u <= 0


HEADS = {
    "group": lambda u: u,
    "inv": inverse,
    "log": lambda u: fn.log(size(u)) if sign(u) else NIL,
    "pow": power,
    "order": lambda a, b: fmpq(sign(a - b)),
    "gamma": lambda u: NIL if is_pole(u) else fn.gamma(u),
    "exp": fn.exp,
    "abs": size,
    "floor": fn.floor,
    "sin": fn.sin,
    "cos": fn.cos,
    "atan": fn.atan,
    "erf": fn.erf,
    "pi": fn.pi,
}


def over_range(head, low, high, at):
    low, high = int(low.p), int(high.p)
    if head == "prod":
        return multiply_reals([at(fmpq(n)) for n in range(low, high + 1)])
    forwards = add_reals([at(fmpq(n)) for n in range(low, high + 1)])
    return forwards - add_reals([at(fmpq(n)) for n in range(high + 1, low)])


def smooth_function(partials, arguments):
    """sin(1 + 2 u + 3 v + ...), after the partial derivatives listed."""
    phase = add_reals([ONE, *(u * (at + 2) for at, u in enumerate(arguments))])
    wave = (fn.cos if len(partials) % 2 else fn.sin)(phase) * (-1) ** (len(partials) // 2)
    return multiply_reals([wave, *(fmpq(at + 2) for at in partials)])


@cache
def _chosen(seed, name, subscripts):
    pool = WHOLE if name.integer else REAL
    return pool[crc32(f"{name}{subscripts}{seed}".encode()) * 2654435761 // 4096 % len(pool)]


class World:
    """A value for every variable and array entry. The map named f is a smooth function."""

    def __init__(self, seed):
        self.seed, self.fixed, self.known = seed, {}, {}

    def where(self, values):
        """The same world but for some variables, nameless indices or (array, subscripts)."""
        changed = copy(self)
        changed.fixed, changed.known = self.fixed | values, {}
        return changed

    def __call__(self, term):
        return add_reals(
            multiply_reals([fraction(c), *(self.factor(a, n) for a, n in monomial)])
            for monomial, c in term.parts.items()
        )

    def factor(self, atom, n):
        if atom not in self.known:
            self.known[atom] = self.atom(atom)
        return self.known[atom] if n == 1 else fn.power(self.known[atom], fraction(n))

    def entry(self, base, subscripts=()):
        if any(map(is_varying, subscripts)):
            raise Abstain("an array inside an integral or a series")
        key = (base, subscripts) if subscripts else base
        return self.fixed[key] if key in self.fixed else _chosen(self.seed, base.label, subscripts)

    def atom(self, atom):
        head, label = atom.head, atom.label
        if head == "var":
            return self.entry(atom)
        if head == "bound":
            return self.fixed[label]
        if head == "density":
            return self.density(atom)
        if head in MATRICES + OF_MATRICES:
            return matrix_meaning.value(self, atom)
        if head in TOTALS:
            return self.total(atom) if atom.free else closed_total(atom)
        if head in ("sum", "prod"):
            low, high, body = atom.args
            return over_range(head, self(low), self(high), lambda n: self.where({label: n})(body))
        arguments = tuple(snapped(self(u)) for u in atom.args[head == "apply" :])
        if head == "apply":
            base = atom.args[0].atom
            smooth = base.label.text == "f"
            return smooth_function(label, arguments) if smooth else self.entry(base, arguments)
        if head == "test":
            return fmpq(has_sign(*arguments, label))
        if head == "polygamma":
            return NIL if is_pole(*arguments) else fn.polygamma(fmpq(label), *arguments)
        return HEADS[head](*arguments)

    def total(self, atom):
        *ends, body = atom.args
        low, high = (self(end.atom.args[0]) if end.atom.args else None for end in ends)

        def at(value):
            return self.where({atom.label: value})(body)

        try:
            with meter.at_most(200_000):
                is_real = atom.head in REAL_BINDERS
                value = totals.integral(at, low, high) if is_real else totals.series(at, int(low))
        except Divergent:
            return NIL
        return ONE if atom.head in CONVERGENCE else value

    def density(self, atom):
        raise NotImplementedError("this world has no random variables")

    def holds(self, condition):
        """The truth of a claim, a goal, or an assumption that is a claim."""
        if isinstance(condition, Claim):
            return has_sign(self(condition.left) - self(condition.right), condition.signs)
        if isinstance(condition, Assumption):
            left, right = condition.terms
            condition = Claim(left, condition.signs, right), condition.guards, condition.every
        claim, hypotheses, variables = condition
        pools = (EVERY_WHOLE if v.integer else EVERY_REAL for v in variables)
        worlds = (self.where(dict(zip(variables, at, strict=True))) for at in product(*pools))
        if variables and variables[0].head == "map":
            worlds = matrix_meaning.deciding_vectors(self, variables[0], claim.gap)
        return all(w.holds(claim) for w in worlds if all(map(w.holds, hypotheses)))


@cache
def closed_total(atom):
    return World(0).total(atom)


def fraction(number):
    return fmpq(number.numerator, number.denominator)
