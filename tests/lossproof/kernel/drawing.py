"""Seeded random terms. Most are small, so that zeros, poles and empty ranges are common."""

import random
from fractions import Fraction

from lossproof.kernel.logic import Claim
from lossproof.kernel.terms import Name, bind, leaf, lift, make


def variables(names, head="var", *, integer=False):
    return [leaf(head, Name(name, integer)).term for name in names]


a, b, c = variables("abc")
i, j, m, n = variables("ijmn", integer=True)
x, f = variables("xf", "map")
half = Fraction(1, 2)
UNARY = ("group", "inv", "log", "exp", "abs", "floor", "sin", "cos", "atan", "erf", "gamma")


def at(base, *arguments):
    return make("apply", base, *arguments, label=())


class Draw(random.Random):
    def one(self, *options):
        return self.choice(options)

    def flag(self):
        return self.random() < 0.5

    def signs(self):
        """Neither no sign nor every sign."""
        return self.randint(1, 6)

    def number(self):
        return self.one(-2, -1, -half, 0, half, 1, 2, 3)

    def whole(self, *indices):
        return lift(self.one(m, n, *indices, *indices, 0)) * self.one(1, 1, -1) + self.one(0, 1, -1)

    def simple(self, *indices):
        entry = at(x, self.one(n, *indices, *indices))
        return lift(self.one(a, b, c, a - b, entry, self.whole(*indices), self.number()))

    def term(self, *indices, depth=2):
        """It may mention the indices, and so may the ends of any range in it."""
        kind = self.randrange(12) if depth else 11
        if kind > 6:
            return self.simple(*indices)
        if kind == 0:
            body = self.term(*indices, index := self.one(i, j), depth=depth - 1)
            ends = self.whole(*indices), self.whole(*indices)
            return bind(self.one("sum", "prod"), index.atom, *ends, body)
        u, v = self.term(*indices, depth=depth - 1), self.simple(*indices)
        return self.one(
            lambda: u + v * self.number(),
            lambda: u * v,
            lambda: make("pow", u, v),
            lambda: make("test", u, label=self.signs()),
            lambda: at(f, u, v),
            *[lambda: make(self.choice(UNARY), u)] * 4,
        )()

    def claim(self, *indices):
        return Claim(self.term(*indices, depth=1), self.signs(), self.one(0, self.simple(*indices)))

    def factors(self, *indices):
        return [(self.term(*indices, depth=1), self.randint(1, 3)) for _ in range(2)]

    def span(self, index=i):
        return index.atom, self.whole(), self.whole()

    def body(self):
        """A term in which i is nearly always free."""
        return self.term(i, depth=1) + self.one(i, at(x, i), i * a, make("inv", i))
