"""Explicit random variables for the density rules, and assumptions that are true of them.

Theta is 0 or 1. Given it, the rows (X[i], Y[i]) follow one finite table, Z[i] is standard
normal, and each output is a function of Z[i] whose density is written out from the textbook.
All that is assumed has the guard s > 0, and is false elsewhere: a hidden coin then ties the rows
together and bends the table, and the outputs have nothing to do with Z.
"""

import math
from collections import defaultdict
from dataclasses import replace
from itertools import product

from flint import fmpq

from lossproof.kernel.logic import Assumption, Claim, Goal
from lossproof.kernel.probability import INDEX
from lossproof.kernel.terms import NONNEG, NONPOS, POS, Name, leaf, lift, make
from lossproof.refuter.numbers import functions as fn
from lossproof.refuter.numbers.reals import multiply_reals
from tests.lossproof.kernel.drawing import a, at, half, variables
from tests.lossproof.kernel.meaning import NIL, ONE, World, inverse, sign, size, snapped


def random_variables(names, kind):
    return [leaf("random", Name(name, False, kind)).term for name in names.split()]


X, Y, Theta = random_variables("X Y Theta", "discrete")
(Z,) = random_variables("Z", "continuous")
(s,), (k, r) = variables("s"), variables("kr", integer=True)
GUARD = Goal(Claim(s, POS))


def normal(z):
    return fn.exp(z * z * fmpq(-1, 2)) * fn.power(2 * fn.pi(), fmpq(-1, 2))


def on_positives(density):
    return lambda y, *rest: density(y) if sign(y) > 0 else NIL


# Each output's formula, and its density at y given Theta = t and the constant a.
OUTPUTS = {
    "Affine": (
        lambda z: a * z + Theta,
        lambda y, t, a: normal((y - t) * inverse(a)) * inverse(size(a)) if a else ONE,
    ),
    "LogNormal": (lambda z: make("exp", z), on_positives(lambda y: normal(fn.log(y)) * inverse(y))),
    "ChiSquare": (
        lambda z: z * z,
        on_positives(lambda y: normal(fn.sqrt(y)) * inverse(fn.sqrt(y))),
    ),
    "Folded": (
        lambda z: make("abs", z) + z * half,
        on_positives(lambda y: normal(y * fmpq(2, 3)) * fmpq(2, 3) + normal(y * 2) * 2),
    ),
    "Softened": (
        lambda z: make("log", z * z + 1),
        on_positives(lambda y: normal(root := fn.sqrt(fn.exp(y) - 1)) * fn.exp(y) * inverse(root)),
    ),
    "Bent": (
        lambda z: make("log", make("exp", z) + 1),
        on_positives(lambda y: normal(fn.log(less := fn.exp(y) - 1)) * fn.exp(y) * inverse(less)),
    ),
}

MUTUAL = Assumption("mutual", (), (GUARD,), (at(X, INDEX) * at(Y, INDEX), Theta))
ROWS_APART = Assumption(
    "independent", (k.atom, r.atom), (GUARD,), (at(X, k) * at(Y, k), at(X, r), Theta)
)
LAW = Assumption(
    "law",
    (k.atom,),
    (GUARD, Goal(Claim(at(X, k), NONNEG)), Goal(Claim(at(X, k), NONPOS, 1))),
    (at(X, k), (at(X, k) + Theta + 1) * make("inv", Theta * 2 + 3), Theta),
)
# These two stay true when more is given, and so can be given one variable twice.
BOTH = k.atom, r.atom
LAW_GIVEN_A_ROW = replace(LAW, every=BOTH, terms=(*LAW.terms[:2], Theta * at(X, r)))
MUTUAL_GIVEN_NOISE = replace(
    MUTUAL, every=BOTH, terms=(MUTUAL.terms[0], Theta * at(Z, k) * at(Z, r))
)


def equation(name):
    """The output called `name`, and the assumption that defines it."""
    (output,) = random_variables(name, "continuous")
    terms = at(output, k), OUTPUTS[name][0](at(Z, k))
    return output, Assumption("equation", (k.atom,), (GUARD,), terms)


class Chance(World):
    def density(self, atom):
        """Where the language gives a density no meaning, it has an arbitrary value."""
        targets, conditions = map(self.events, atom.args)
        if len(dict(targets + conditions)) < len(targets + conditions):
            return fmpq(1 + atom.key % 1009, 1009)
        evidence = self.joint(conditions)
        return self.joint(targets + conditions) * inverse(evidence) if sign(evidence) else ONE

    def events(self, listed):
        found = []
        for event in listed.atoms:
            if event.head == "each":
                low, high = (int(self(end).p) for end in event.args[:2])
                for index in range(low, high + 1):
                    found += self.where({event.label: fmpq(index)}).events(event.args[2])
            else:
                found.append((self.variable(event.args[0].atom), snapped(self(event.args[1]))))
        return found

    def variable(self, atom):
        return (atom.args[0].atom, tuple(map(self, atom.args[1:]))) if atom.args else atom

    def joint(self, events):
        rows, thetas = defaultdict(dict), (0, 1)
        for variable, value in events:
            if variable is Theta.atom:
                thetas = [t for t in thetas if not sign(value - t)]
            else:
                rows[variable[1]][variable[0].label.text] = value
        coins = (0,) if self.holds(GUARD) else (1, 5)
        return (
            sum(
                multiply_reals([self.row(row, t, coin) for row in rows.values()])
                * fmpq(1 + t, 3 * len(coins))
                for t, coin in product(thetas, coins)
            )
            + NIL
        )

    def row(self, values, t, coin):
        weights = (t + 1, t + 2 + coin)
        table = {(0, 0): fmpq(1, 4), (0, 1): fmpq(3, 4), (1, 1): ONE}  # Y given X
        mass = sum(
            chance * fmpq(weights[x], sum(weights))
            for (x, y), chance in table.items()
            if not sign(values.get("X", x) - x) and not sign(values.get("Y", y) - y)
        )
        densities = [normal(values["Z"])] if "Z" in values else []
        for name in values.keys() & OUTPUTS.keys():
            y = values[name]
            cauchy = inverse((y * y + 1) * fn.pi())
            densities.append(cauchy if coin else OUTPUTS[name][1](y, t, self(a)))
        return math.prod(densities, start=mass + NIL)


def happens(variable, value):
    return make("event", variable, lift(value))
