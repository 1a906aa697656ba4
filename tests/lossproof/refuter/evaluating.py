"""The refuter's value of an expression at given values."""

from sympy import Indexed

from lossproof.language import strict
from lossproof.refuter.evaluator import compiled, name_of
from lossproof.refuter.limits import budget, meter
from lossproof.refuter.numbers.reals import Ball, enclose
from lossproof.refuter.worlds.sampling import Sampler
from lossproof.refuter.worlds.world import Point, World

WORK = 400_000


def evaluate(expression, values):
    """The value at these symbols and entries: a flint rational, or a ball that encloses it.

    Raises `Undefined` where there is no real value, and `Abstain` where none can be certified.
    """
    with budget(WORK):
        program = compiled(expression)
        world = World(program.variables, frozenset(), Sampler(0, "simplest"))
        point, supplied = Point(world), set()
        for variable, value in values.items():
            if isinstance(variable, Indexed):
                name, key = variable.base.name, tuple(map(int, variable.indices))
            else:
                name, key = name_of(variable), ()
            world.tables.setdefault(name, {})[key] = compiled(strict(value))(point)
            supplied.add((name, key))
        result = program(point)
        if missing := [name for name, key in point.reads if (name, key) not in supplied]:
            raise ValueError(f"values: nothing is given for {missing[0]}")
        meter.limit += WORK
        return enclose(result) if type(result) is Ball else result
