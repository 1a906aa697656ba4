"""One explicit probability space for the rules of expectations, and what is true of it.

Theta, X[0], X[1], W and H take two values each. Given Theta, the rows of X are i.i.d., and W and H
are independent of them. H stands for a variable without a mean: whatever varies with it is not
integrable. All that is assumed has the guard s > 0. Elsewhere the rows differ, and are tied to
each other and to W.
"""

from functools import cache
from itertools import product

from flint import fmpq

from lossproof.kernel.expectation import is_value, value_at, variable_of
from lossproof.kernel.logic import Assumption, Goal
from lossproof.kernel.probability import INDEX
from lossproof.kernel.terms import MEANS, family, leaf, make
from lossproof.refuter.limits import Abstain
from lossproof.refuter.numbers.reals import add_reals
from tests.lossproof.kernel.chance import GUARD, Chance, Theta, X, k, random_variables
from tests.lossproof.kernel.drawing import at, variables
from tests.lossproof.kernel.meaning import NIL, ONE, sign

W, H = random_variables("W H", "discrete")
o, other, omega = variables(["o", "other", "omega"])
(z,) = variables("z", integer=True)
VALUES = {"Theta": (0, 1), "X0": (0, 1), "X1": (0, 1), "W": (-1, 2), "H": (5, 11)}
OUTCOMES = [dict(zip(VALUES, values, strict=True)) for values in product(*VALUES.values())]

MUTUAL, IDENTICAL = (
    Assumption(kind, (), (GUARD,), (at(X, INDEX), Theta)) for kind in ("mutual", "identical")
)
APART = Assumption("independent", (k.atom,), (GUARD,), (W * H, at(X, k), Theta))
_THETA = value_at(Theta, omega)
DISTRIBUTION = Assumption(
    "distribution",
    (k.atom, omega.atom, z.atom),
    (GUARD,),
    (
        at(X, k),
        Theta,
        (z + _THETA + 1) * make("inv", _THETA * 2 + 3),
        make("end", 0),
        make("end", 1),
    ),
)


@cache
def chances(as_assumed):
    def weight(u):
        t, rows = u["Theta"], (u["X0"], u["X1"])
        plain = fmpq((1 + t) * (rows[0] + t + 1) * (rows[1] + t + 1), (2 * t + 3) ** 2)
        plain *= fmpq(1 + t if u["W"] > 0 else 3, 4 + t)
        ties = 1 + (rows[0] == rows[1]) + 2 * rows[1] + 3 * (rows[0] == (u["W"] > 0))
        return plain if as_assumed else plain * ties

    total = sum(map(weight, OUTCOMES))
    return [weight(u) / total for u in OUTCOMES]


def outcome_at(number):
    return OUTCOMES[int(number.p + 7 * (number.q - 1)) % len(OUTCOMES)]


def is_outcome(variable):
    return variable.term in (o, other, omega) or (
        variable.label.tag == "fresh" and not variable.integer
    )


class Outcomes(Chance):
    meaningless = property(lambda self: fmpq(self.seed % 2 * 9 - 1, 4))

    def keys(self, variable):
        """The parts of an outcome that a variable, or a whole family, stands for."""
        name, subscripts = family(variable).text, variable.atom.args[1:]
        found = [
            key for key in VALUES if key.startswith(name + "".join(map(str, map(self, subscripts))))
        ]
        if not found:
            raise Abstain("a row that this space lacks")
        return found

    def atom(self, atom):
        if is_value(atom):
            base = leaf("random", family(variable_of(atom))).term
            (key,) = self.keys(at(base, *atom.args[1:-1]) if atom.args[1:-1] else base)
            return fmpq(outcome_at(self(atom.args[-1]))[key])
        return self.mean(atom) if atom.head in MEANS else super().atom(atom)

    def mean(self, atom):
        place, given, body = atom.args
        here = outcome_at(self(place))
        known = [key for variable in given.atoms for key in self.keys(variable.term)]
        alike = [n for n, u in enumerate(OUTCOMES) if all(u[key] == here[key] for key in known)]
        values = {n: self.where({atom.label: fmpq(n)})(body) for n in alike}
        # H is the last part, so two outcomes that differ only in it are neighbours.
        if any(sign(values[n] - values[n ^ 1]) for n in alike if n ^ 1 in values):
            return NIL
        if atom.head == "finite":
            return ONE
        weights = chances(self.holds(GUARD))
        return add_reals(values[n] * weights[n] for n in alike) * (
            1 / sum(weights[n] for n in alike)
        )

    def density(self, atom):
        events = [(*self.keys(e.args[0]), self(e.args[1])) for e in atom.args[0].atoms]
        if len(dict(events)) < len(events):
            return self.meaningless  # the language gives it no meaning
        pairs = zip(OUTCOMES, chances(self.holds(GUARD)), strict=True)
        return sum((chance for u, chance in pairs if all(u[key] == v for key, v in events)), NIL)

    def holds(self, condition):
        if isinstance(condition, Goal) and any(map(is_outcome, condition.fresh)):
            (outcome,) = condition.fresh
            worlds = (self.where({outcome: fmpq(n)}) for n in range(len(OUTCOMES)))
            return all(world.holds(condition.claim) for world in worlds)
        return super().holds(condition)
