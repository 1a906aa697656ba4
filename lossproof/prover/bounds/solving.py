"""Guess where a term is zero, as a formula for one of its atoms. Nothing here is proved."""

from __future__ import annotations

from collections.abc import Iterator

from lossproof.kernel.terms import Atom, Term, make
from lossproof.prover.context import Scope
from lossproof.prover.polynomials import NIL, by_factors, inside, term_of

MAX_LAYERS = 4


def mentions(thing: Term | Atom, atom: Atom) -> bool:
    term = thing.term if isinstance(thing, Atom) else thing
    return atom in thing.free if atom.head == "var" else atom in inside(term)


def zeros(scope: Scope, term: Term, atom: Atom, layers: int = MAX_LAYERS) -> Iterator[Term]:
    """Undo one function after another, in each factor."""
    for factor, _ in scope.factor(scope.tidy(term))[1] if layers else ():
        groups = by_factors(factor, lambda a: mentions(a, atom))
        moving = [monomial for monomial in groups if monomial]
        if moving == [((atom, 1),)]:
            yield -groups.get((), NIL) * make("inv", groups[moving[0]])
        elif len(moving) == 1 == len(moving[0]) and moving[0][0][0].head == "log":
            level = -groups.get((), NIL) * make("inv", groups[moving[0]])
            for side in (1, -1):
                simpler = moving[0][0][0].args[0] - make("exp", level) * side
                yield from zeros(scope, simpler, atom, layers - 1)
        elif len(groups) == 2:
            first, second = (make("log", term_of(m) * make("group", c)) for m, c in groups.items())
            yield from zeros(scope, first - second, atom, layers - 1)
        elif moving and all(len(m) == 1 and m[0][0].head == "log" for m in moving):
            ratio = make("exp", factor * make("inv", groups[moving[0]]))
            yield from zeros(scope, ratio - 1, atom, layers - 1)
