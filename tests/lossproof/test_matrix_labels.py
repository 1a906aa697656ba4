"""The labels of the steps with matrices, against floating-point NumPy. Nothing of ours computes."""

import operator
from functools import reduce

import numpy as np
import pytest
import sympy as sp
from sympy.matrices.expressions.applyfunc import ElementwiseApplyFunction
from sympy.matrices.expressions.matexpr import MatrixElement

from lossproof import ArgMin
from lossproof.language import Optimum
from lossproof.language import matrices as ours
from tests.corpus import matrices, matrix_models
from tests.corpus.matrix_vocabulary import i
from tests.corpus.sealed import matrices as sealed

CLAIMS = matrices.CLAIMS + matrix_models.CLAIMS + sealed.CLAIMS
TRIALS, ENOUGH, STEP, TOLERANCE, WORST_CONDITION = 400, 5, 1e-4, 1e-4, 300


class NoValue(Exception):
    """Undefined for certain."""


class Unclear(Exception):
    """Rounding could decide."""


class Values(dict):
    """Draws what is missing. Every value is a two-dimensional array."""

    def __init__(self, seed, fixed=()):
        super().__init__(fixed)
        self.seed, self.random = seed, np.random.default_rng(seed)

    def but(self, changes):
        changed = Values(self.seed, self | changes)
        changed.random, changed.outer = self.random, self
        return changed

    def get_or_draw(self, key, draw):
        if key not in self:
            self[key] = self.outer.get_or_draw(key, draw) if hasattr(self, "outer") else draw()
        return self[key]

    def symbol(self, e):
        if e.is_integer:
            return np.array([[self.random.integers(1, 4) if e.is_positive else self.seed % 2]])
        number = self.random.uniform(0.5, 2) * (1 if e.is_positive else self.random.choice([-1, 1]))
        return np.array([[number]])

    def matrix(self, e):
        size = [whole(u, self) for u in e.shape]
        drawn = self.random.normal(size=size)
        if self.seed % 5 == 4 and (e.cols != 1 or self.seed % 2):  # singular, or 0
            drawn[:, 0] = 0
        for kind in self.get(("kinds", e.name), ()):
            drawn = SPECIAL[kind](drawn)
        return drawn


SPECIAL = {
    "symmetric": lambda a: a + a.T,
    "positive_definite": lambda a: a @ a.T + np.eye(len(a)) / 2,
    "positive_semidefinite": lambda a: a @ a.T,
    "orthogonal": lambda a: np.linalg.qr(a)[0] if len(a) >= len(a.T) else a,
    "positive": np.abs,
    "stochastic": lambda a: a - a.mean(axis=1, keepdims=True) + 1 / len(a.T),
    "diagonal": lambda a: np.diag(np.diag(a)),
    "projection": lambda a: a[:, :1] @ a[:1] / ((a[:1] @ a[:, :1]).item() or 1),
}


def whole(e, at):
    return round(value(sp.sympify(e), at).item())


def key_of(e, at):
    if isinstance(e, sp.Symbol):
        return e
    return e.name, *(whole(index, at) for index in getattr(e, "indices", ()))


def times(factors):
    """A row that meets a column makes a number, wherever it stands."""
    scale, chain = 1, []
    for factor in factors:
        chain.append(factor)
        for start in reversed(range(len(chain))):
            if len(chain[start]) == 1 == len(factor.T):
                scale *= reduce(operator.matmul, chain[start:]).item()
                del chain[start:]
                break
    return scale * reduce(operator.matmul, chain or [np.ones((1, 1))])


def power(base, exponent):
    n = exponent.item()
    if n < 0 and np.linalg.matrix_rank(base) < len(base):
        raise NoValue
    if n < 0 and np.linalg.svd(base)[1][-1] < 1 / WORST_CONDITION:
        raise Unclear
    if n == round(n):
        return np.linalg.matrix_power(base, round(n))
    eigenvalues, vectors = np.linalg.eigh(base)
    return vectors * eigenvalues**n @ vectors.T


def over_range(e, at, limits):
    if not limits:
        return value(e.function, at)
    index, low, high = limits[-1]
    span = range(whole(low, at), whole(high, at) + 1)
    terms = [over_range(e, at.but({index: np.array([[n]])}), limits[:-1]) for n in span]
    return sum(terms) if isinstance(e, sp.Sum) else times(terms)


def derivative(e, by, at):
    if not by:
        return value(e, at)
    variable = by[-1].parent if isinstance(by[-1], MatrixElement) else by[-1]
    key = key_of(variable, at)
    here, slopes = value(variable, at), []
    for move in STEP * np.eye(here.size).reshape(-1, *here.shape):
        up, down = (derivative(e, by[:-1], at.but({key: here + s * move})) for s in (1, -1))
        slopes.append((up - down) / (2 * STEP))
    if slopes[0].size > 1 or getattr(e, "shape", (1, 1)) != (1, 1):
        return np.hstack(slopes)
    gradient = np.reshape(slopes, here.shape)
    return pick(gradient, by[-1], at) if variable is not by[-1] else gradient


def pick(matrix, e, at):
    row, column = whole(e.i, at), whole(e.j, at)
    if not (0 <= row < len(matrix) and 0 <= column < len(matrix.T)):
        raise NoValue if at["free"].isdisjoint(e.i.free_symbols) else Unclear
    return matrix[row : row + 1, column : column + 1]


def value(e, at):
    if e.is_number:
        return np.array([[float(e)]])
    if isinstance(e, sp.Symbol):
        return at.get_or_draw(e, lambda: at.symbol(e))
    if isinstance(e, ours.MatrixVariable):
        return at.get_or_draw(key_of(e, at), lambda: at.matrix(e))
    if isinstance(e, sp.Sum | sp.Product):
        return over_range(e, at, e.limits)
    if isinstance(e, sp.Derivative):
        return derivative(e.expr, [by for by, n in e.variable_count for _ in range(n)], at)
    if isinstance(e, MatrixElement):
        return pick(value(e.parent, at), e, at)
    if isinstance(e, sp.MatrixSlice):
        spans = (slice(*(whole(end, at) for end in ends)) for ends in e.args[1:])
        if not (part := value(e.parent, at)[tuple(spans)]).size:
            raise Unclear
        return part
    if isinstance(e, sp.ImmutableMatrix):
        return np.array([[value(u, at).item() for u in row] for row in e.tolist()])
    if isinstance(e, sp.FunctionMatrix):
        rows, columns = (range(whole(n, at)) for n in e.shape)
        return np.array([[value(e.lamda(r, c), at).item() for c in columns] for r in rows])
    if isinstance(e, ElementwiseApplyFunction):
        (variable,), each = e.function.variables, value(e.expr, at)
        results = [value(e.function.expr, at.but({variable: np.array([[u]])})) for u in each.flat]
        return np.reshape(results, each.shape)
    if isinstance(e, sp.KroneckerDelta):
        return np.array([[float(whole(e.args[0] - e.args[1], at) == 0)]])
    operation = next(OPERATIONS[kind] for kind in type(e).__mro__ if kind in OPERATIONS)
    with np.errstate(all="ignore"):
        result = np.atleast_2d(operation(*(value(arg, at) for arg in e.args)))
    if not np.isfinite(result).all():
        raise NoValue
    return result


def sized(make):
    return lambda *sizes: make([round(n.item()) for n in sizes])


OPERATIONS = {
    sp.Add: lambda *terms: sum(terms),
    sp.Mul: lambda *factors: times(factors),
    sp.Pow: power,
    sp.MatPow: power,
    sp.Transpose: np.transpose,
    sp.Trace: np.trace,
    sp.Determinant: np.linalg.det,
    sp.Identity: sized(lambda size: np.eye(*size)),
    sp.ZeroMatrix: sized(np.zeros),
    sp.OneMatrix: sized(np.ones),
    sp.DiagMatrix: lambda vector: np.diag(vector.ravel()),
    sp.HadamardProduct: lambda *factors: reduce(operator.mul, factors),
    sp.log: np.log,
    sp.exp: np.exp,
    sp.Abs: np.abs,
    ours.Norm: lambda matrix, *order: np.linalg.norm(matrix.ravel(), 1 if order else 2),
    ours.Scalar: np.array,
    ours.AsMatrix: np.array,
}


def related(left, relation, right):
    gap, noise = left - right, TOLERANCE * (1 + np.abs(left).max())
    if relation in ("==", "!="):
        return bool(np.abs(gap).max() < noise) == (relation == "==")
    ahead = gap.item() * (1 if ">" in relation else -1)
    return ahead > -noise if "=" in relation else ahead > 1e-12


def meets(condition, at):
    """A subscript i that is free stands for every row."""
    if not any(e.i == i for e in condition.atoms(MatrixElement)):
        return meets_once(condition, at)
    rows = len(value(min(condition.atoms(MatrixElement), key=str).parent, at))
    return all(meets_once(condition, at.but({i: np.array([[n]])})) for n in range(rows))


def meets_once(condition, at):
    if isinstance(condition, sp.Rel):
        return related(value(condition.lhs, at), condition.rel_op, value(condition.rhs, at))
    kind, matrix = ours.property_of(condition)
    a = value(matrix, at)
    if kind in ("invertible", "fullrank"):
        return np.linalg.svd(a)[1][-1] > 1 / WORST_CONDITION
    if kind in ("orthogonal", "diagonal"):
        return np.allclose(
            *((a.T @ a, np.eye(len(a))) if kind == "orthogonal" else (a, SPECIAL[kind](a)))
        )
    least = {"symmetric": -np.inf, "positive_definite": 1e-6, "positive_semidefinite": -1e-9}[kind]
    return np.allclose(a, a.T) and np.linalg.eigvalsh(a)[0] > least


def solve(equation, at):
    """Move one symbol, as little as will do, if the equation is linear in it."""
    unknowns = sorted(equation.atoms(sp.MatrixSymbol), key=str)
    unknown = equation.lhs if equation.lhs in unknowns else unknowns[at.seed % len(unknowns)]
    key, here = key_of(unknown, at), value(unknown, at)

    def gap(matrix):
        moved = at.but({key: matrix})
        return (value(equation.lhs, moved) - value(equation.rhs, moved)).ravel()

    moves = np.eye(here.size).reshape(-1, *here.shape)
    slopes = np.array([gap(here + move) - gap(here) for move in moves]).T
    at[key] = here - np.linalg.lstsq(slopes, gap(here), rcond=1e-9)[0].reshape(here.shape)


def structure_of(condition):
    """The kind of matrix to draw for a condition on one symbol, and that symbol."""
    if not isinstance(condition, sp.Rel):
        return ours.property_of(condition)
    matrix, *others = condition.atoms(sp.MatrixSymbol) or [None]
    if others or condition.lhs == matrix:
        return "", None
    if condition.has(MatrixElement):
        return "stochastic" if condition.is_Equality else "positive", matrix
    if condition.rhs in (1, sp.Identity(matrix.cols if matrix else 1)):
        return "orthogonal", matrix
    return "projection" if condition.rhs == matrix else "", matrix


def example(claim, seed):
    free = sp.Tuple(claim.lhs, claim.rhs).free_symbols
    at = Values(seed, {"free": {s for s in free if s.is_integer}})
    for kind, matrix in map(structure_of, claim.given):
        if kind in SPECIAL and isinstance(matrix, ours.MatrixVariable):
            at["kinds", matrix.name] = (*at.get(("kinds", matrix.name), ()), kind)
    try:
        for condition in claim.given:
            if isinstance(condition, sp.Eq) and not meets(condition, at):
                solve(condition, at)
        return at if all(meets(condition, at) for condition in claim.given) else None
    except (NoValue, Unclear):
        return None


def gain(optimum, at, first, second):
    key = key_of(optimum.over[0], at)
    a, b = (value(optimum.objective, at.but({key: point})).item() for point in (first, second))
    return b - a if isinstance(optimum, ArgMin) else a - b


def holds(claim, at):
    if not isinstance(claim.lhs, Optimum):
        return related(value(claim.lhs, at), claim.relation, value(claim.rhs, at))
    ranks = isinstance(claim.rhs, Optimum)
    first = value(claim.lhs.over[0] if ranks else claim.rhs, at)
    others = [first + size * at.random.normal(size=first.shape) for size in (0.01, 0.1, 1) * 4]
    key = key_of(claim.lhs.over[0], at)
    if any(condition.has(claim.lhs.over[0]) for condition in claim.given):
        moved = (at.but({key: (other + other.T) / 2}) for other in others)
        others = [near[key] for near in moved if all(meets(c, near) for c in claim.given)]
    sides = (claim.lhs, claim.rhs) if ranks else (claim.lhs,)
    better = [[gain(side, at, first, other) > 0 for side in sides] for other in others]
    return all(len(set(each)) == 1 if ranks else each[0] for each in better)


@pytest.mark.parametrize("claim", CLAIMS, ids=[claim.name for claim in CLAIMS])
def test_numpy_agrees_with_the_label(claim):
    outcomes = []
    for at in filter(None, (example(claim, seed) for seed in range(TRIALS))):
        try:
            outcomes.append(holds(claim, at))
        except NoValue:
            outcomes.append(False)
        except Unclear:
            continue
        if not outcomes[-1] or (claim.holds and len(outcomes) == ENOUGH):
            break
    assert all(outcomes) == claim.holds
    assert len(outcomes) == ENOUGH or not claim.holds
