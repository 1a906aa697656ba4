"""Functions that are defined by others. Each is one entry here, and needs none elsewhere."""

from __future__ import annotations

from typing import Any

from sympy import Add, Expr, Function, Sum, Tuple, exp, log

from lossproof.language.statements import strict


class Defined(Function):
    """It prints as a call, and means its `expansion`, which every engine unfolds."""

    is_real = True

    @property
    def expansion(self) -> Expr:
        raise NotImplementedError

    def doit(self, **hints: Any) -> Expr:
        return self.expansion.doit(**hints)

    def _eval_derivative(self, variable: Expr) -> Expr:
        return self.expansion.diff(variable)

    def _eval_evalf(self, prec: int) -> Expr:
        return self.expansion._eval_evalf(prec)


class sigmoid(Defined):
    """1/(1 + exp(-u))."""

    nargs = 1
    expansion = property(lambda self: 1 / (1 + exp(-self.args[0], evaluate=False)))


class softplus(Defined):
    """log(1 + exp(u))."""

    nargs = 1
    expansion = property(lambda self: log(1 + exp(self.args[0], evaluate=False), evaluate=False))


def logsumexp(first: Any, second: Any, *more: Any) -> Expr:
    """`logsumexp(z[k], (k, 1, K))` over a range, or `logsumexp(a, b, c)` of several values."""
    if isinstance(second, tuple | Tuple):
        return log(Sum(exp(strict(first)), second, *more))
    return log(Add(*(exp(strict(value)) for value in (first, second, *more))))
