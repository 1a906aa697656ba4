"""The usual families of distributions, each defined once by its density and its support."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar

from sympy import (
    Abs,
    And,
    Basic,
    Determinant,
    Dummy,
    Expr,
    FunctionMatrix,
    Integral,
    Inverse,
    Lambda,
    Piecewise,
    S,
    ShapeError,
    Sum,
    Symbol,
    Tuple,
    beta,
    binomial,
    exp,
    factorial,
    gamma,
    oo,
    pi,
    sqrt,
    true,
)

from lossproof.language.functions import Defined
from lossproof.language.matrices import Scalar, size_of, square_size
from lossproof.language.probability import Law, Random
from lossproof.language.scoping import parts, substituted
from lossproof.language.statements import strict

_COUNT, _NUMBER = Dummy("k", integer=True), Dummy("z", real=True)
_RANGES: dict[str, Callable[[Any, Any], list[Any]]] = {
    **dict.fromkeys(("mean", "low"), lambda u, family: []),
    **dict.fromkeys(("sd", "scale", "shape", "a", "b"), lambda u, family: [u > 0]),
    "rate": lambda u, family: [u >= 0 if family.is_discrete else u > 0],
    "high": lambda u, family: [u > family.args[0]],
    "chance": lambda u, family: [u >= 0, u <= 1],
    "trials": lambda u, family: [u >= 0],
}


class Distribution(Basic):
    """A density `formula(x)` between two `ends`, on the integers if it `is_discrete`."""

    parameters: ClassVar[tuple[str, ...]] = ()
    is_discrete: Any = False
    ends: Any = (-oo, oo)
    is_open: ClassVar[bool] = False  # whether the ends are left out

    def __new__(cls, *values: Any, **named: Any) -> Distribution:
        if set(named) != set(cls.parameters[len(values) :]) or len(values) > len(cls.parameters):
            raise TypeError(f"write {cls.__name__}({', '.join(cls.parameters)})")
        values += tuple(named[name] for name in cls.parameters[len(values) :])
        return super().__new__(cls, *map(strict, values))

    def _sympystr(self, printer: Any) -> str:
        """SymPy's printer goes by class name, and would take this Uniform for its own."""
        return f"{type(self).__name__}({printer.stringify(self.args, ', ')})"

    def formula(self, x: Expr) -> Expr:
        raise NotImplementedError

    @property
    def requires(self) -> list[Any]:
        """The conditions on its parameters. Each kind of parameter has one range."""
        pairs = zip(self.parameters, self.args, strict=False)
        return [condition for name, value in pairs for condition in _RANGES[name](value, self)]

    def support(self, x: Expr) -> Any:
        low, high = map(strict, self.ends)
        above = true if low is -oo else x > low if self.is_open else x >= low
        below = true if high is oo else x < high if self.is_open else x <= high
        return And(above, below)

    def density(self, x: Any) -> Expr:
        """The density at x, which is 0 outside the support."""
        inside = DensityFormula(self, x := strict(x))
        if self.is_discrete and x.is_integer is False:
            return S.Zero
        return (
            inside if self.support(x) is true else Piecewise((inside, self.support(x)), (0, True))
        )

    def law(self, variable: Random, given: Any = ()) -> Law:
        """What `Law(variable, self)` means. A random variable among the parameters is given."""
        kind = "discrete" if self.is_discrete else "continuous"
        if variable.kind != kind:
            name = variable.name
            raise TypeError(f'{type(self).__name__} needs {name} = Random("{name}", "{kind}")')
        inputs = (part for part in parts(self, stop=Random) if isinstance(part, Random))
        known = tuple(dict.fromkeys((*given, *inputs)))
        return Law(variable, DensityFormula(self, variable), known, self.support(variable))

    def total(self, integrand: Any) -> Expr:
        """The sum or the integral of `integrand(x)` over the support."""
        x = _COUNT if self.is_discrete else _NUMBER
        return (Sum if self.is_discrete else Integral)(integrand(x), (x, *self.ends))


class DensityFormula(Defined):
    """A distribution's density at a value inside its support."""

    distribution = property(lambda self: self.args[0])
    expansion = property(lambda self: self.args[0].formula(self.args[1]))


class Normal(Distribution):
    """`Normal(mean, sd)`, with the standard deviation and not the variance."""

    parameters = ("mean", "sd")

    def formula(self, x: Expr) -> Expr:
        mean, sd = self.args
        return exp(-((x - mean) ** 2) / (2 * sd**2)) / (sqrt(2 * pi) * sd)


class MultivariateNormal(Basic):
    """`MultivariateNormal(mean, covariance)`, of a column and a positive definite matrix."""

    def __new__(cls, mean: Any, covariance: Any) -> MultivariateNormal:
        mean, covariance = strict(mean), strict(covariance)
        if size_of(mean) != (square_size(covariance).rows, 1):
            raise ShapeError(
                f"the mean is {size_of(mean)}, and the covariance {size_of(covariance)}"
            )
        return super().__new__(cls, mean, covariance)

    def density(self, x: Any) -> Expr:
        mean, covariance = self.args
        distance = Scalar((x - mean).T * Inverse(covariance) * (x - mean))
        return exp(-distance / 2) / sqrt((2 * pi) ** covariance.rows * Determinant(covariance))

    formula = density

    def support(self, x: Expr) -> Any:
        return true

    def law(self, variable: Random, given: Any = ()) -> Law:
        """The joint density of variable[1], ..., variable[n]. It gives no moments."""
        if variable.kind != "continuous" or variable.indices:
            raise TypeError('MultivariateNormal needs a whole family, Random("Y", "continuous")')
        inputs = (part for part in parts(self, stop=Random) if isinstance(part, Random))
        place = Dummy("row", integer=True), Dummy("column", integer=True)
        column = FunctionMatrix(self.args[1].rows, 1, Lambda(place, variable[place[0] + 1]))
        return Law(variable, DensityFormula(self, column), tuple(dict.fromkeys((*given, *inputs))))


class Laplace(Distribution):
    parameters = ("mean", "scale")

    def formula(self, x: Expr) -> Expr:
        mean, scale = self.args
        return exp(-Abs(x - mean) / scale) / (2 * scale)


class Uniform(Distribution):
    parameters = ("low", "high")
    ends = property(lambda self: self.args)

    def formula(self, x: Expr) -> Expr:
        return 1 / (self.args[1] - self.args[0])


class Exponential(Distribution):
    parameters, ends = ("rate",), (0, oo)

    def formula(self, x: Expr) -> Expr:
        (rate,) = self.args
        return rate * exp(-rate * x)


class Gamma(Distribution):
    """`Gamma(shape, rate)`, whose mean is shape/rate."""

    parameters, ends, is_open = ("shape", "rate"), (0, oo), True

    def formula(self, x: Expr) -> Expr:
        shape, rate = self.args
        return rate**shape * x ** (shape - 1) * exp(-rate * x) / gamma(shape)


class Beta(Distribution):
    parameters, ends, is_open = ("a", "b"), (0, 1), True

    def formula(self, x: Expr) -> Expr:
        a, b = self.args
        return x ** (a - 1) * (1 - x) ** (b - 1) / beta(a, b)


class Bernoulli(Distribution):
    parameters, ends, is_discrete = ("chance",), (0, 1), True

    def formula(self, x: Expr) -> Expr:
        (chance,) = self.args
        return chance**x * (1 - chance) ** (1 - x)


class Binomial(Distribution):
    parameters, is_discrete = ("trials", "chance"), True
    ends = property(lambda self: (S.Zero, self.args[0]))

    def formula(self, x: Expr) -> Expr:
        trials, chance = self.args
        return binomial(trials, x) * chance**x * (1 - chance) ** (trials - x)


class Poisson(Distribution):
    parameters, ends, is_discrete = ("rate",), (0, oo), True

    def formula(self, x: Expr) -> Expr:
        (rate,) = self.args
        return rate**x * exp(-rate) / factorial(x)


class Categorical(Distribution):
    """`Categorical(chances[k], (k, 1, K))`."""

    is_discrete = True
    ends = property(lambda self: self.args[1][1:])

    def __new__(cls, chance: Any, classes: Any) -> Categorical:
        if len(classes := Tuple(*classes)) != 3 or not isinstance(classes[0], Symbol):
            raise TypeError("write Categorical(chances[k], (k, 1, K))")
        return Basic.__new__(cls, strict(chance), classes)

    def formula(self, x: Expr) -> Expr:
        return substituted(self.args[0], {self.args[1][0]: x})
