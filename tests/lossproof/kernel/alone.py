"""The kernel and the search, with no refuter behind them to hide a fault."""

from dataclasses import replace

from lossproof import load
from lossproof.checking.indices import readings
from lossproof.kernel import KernelError, TooLarge, read
from lossproof.language import Statement, strict
from lossproof.prover import search
from tests.corpus.topics import sample


def statement(lhs, rhs, *given, relation="=="):
    sides = strict(lhs), strict(rhs)
    return Statement(sides[0], relation, sides[1], tuple(readings(given, sides)))


def is_proved(stated, **options):
    try:
        return search(read(stated), **options).theorem is not None
    except (KernelError, TooLarge):
        return False


def true_claims():
    return {c.name: statement(c.lhs, c.rhs, *c.given) for c in sample(6) if c.holds}


def steps_of(name):
    """A bundled derivation's own steps, each with the assumptions above it."""
    conditions, steps = [], {}
    lines = load(name).lines.values()
    sides = [side for line in lines if line.claim for side in line.parts]
    for line in lines:
        conditions += line.conditions
        if line.kind == "step" and not line.borrowed:
            steps[f"{name} {line.label}"] = replace(
                line.claim, given=tuple(readings(conditions, sides))
            )
    return steps
