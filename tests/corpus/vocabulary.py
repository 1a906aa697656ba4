"""The symbols and shorthand in which the corpus is written. Its labels are model-labelled.

An equality is true when, at every point that the declarations and `given` allow, both sides
are defined, real and the same. Two optima are equal when their objectives order any two
parameter values the same way; a pair is labelled false only if the optimisers themselves
differ for some data.

Only i, j and k are indices, and a condition in which one is free binds at every integer. A
condition on an optimised parameter narrows the search. Arrays extend over all integers, a
differentiated unknown function is smooth, and no range is shorter than empty.
"""

from dataclasses import dataclass

from sympy import (
    Abs,
    Basic,
    Function,
    IndexedBase,
    Piecewise,
    Product,
    Rational,
    Sum,
    binomial,
    exp,
    factorial,
    log,
    pi,
    sqrt,
    symbols,
)

from lossproof.language import strict


@dataclass(frozen=True)
class Claim:
    name: str
    lhs: Basic
    rhs: Basic
    holds: bool
    why: str
    given: tuple = ()
    relation: str = "=="


def right(name, why, lhs, rhs, *given, relation="=="):
    return Claim(name, strict(lhs), strict(rhs), True, why, given, relation)


def wrong(name, why, lhs, rhs, *given, relation="=="):
    return Claim(name, strict(lhs), strict(rhs), False, why, given, relation)


i, j, k = symbols("i j k", integer=True)
N, D, K, c, m = symbols("N D K c m", integer=True, positive=True)
a, b, mu, rho, theta = symbols("a b mu rho theta", real=True)
alpha, lam, nu, q, r, s, sigma, tau = symbols("alpha lambda nu q r s sigma tau", positive=True)

w, x, y, z, W, X = symbols("w x y z W X", cls=IndexedBase, real=True)
p, u, v, P = symbols("p u v P", cls=IndexedBase, positive=True)
n, t, T = symbols("n t T", cls=IndexedBase, integer=True, nonnegative=True)

f, g = symbols("f g", cls=Function, real=True)
h, prior = symbols("h p_0", cls=Function, positive=True)

rows, features, classes = (i, 1, N), (j, 1, D), (k, 1, K)
half = Rational(1, 2)


def normal(at, mean, sd):
    return exp(-((at - mean) ** 2) / (2 * sd**2)) / sqrt(2 * pi * sd**2)


def laplace(at, median, scale):
    return exp(-Abs(at - median) / scale) / (2 * scale)


def poisson(at, rate):
    return exp(-rate) * rate**at / factorial(at)


def bernoulli(at, success):
    return success**at * (1 - success) ** (1 - at)


def sigmoid(score):
    return 1 / (1 + exp(-score))


def softplus(score):
    return log(1 + exp(score))


def softmax(position):
    return exp(z[position]) / Sum(exp(z[j]), (j, 1, K))


def mean(array):
    return Sum(array[j], (j, 1, N)) / N


def total(term):
    return Sum(term, rows)


def when(condition):
    return Piecewise((1, condition), (0, True))


model = f(x[i], theta)
error = y[i] - model
sse = Sum(error**2, rows)
linear = Sum(w[j] * X[i, j], features)
gaussian_likelihood = Product(normal(y[i], model, sigma), rows)
log_sum_exp = log(Sum(exp(z[k]), classes))
x_bar, y_bar = mean(x), mean(y)
sxx, sxy = Sum((x[i] - x_bar) ** 2, rows), Sum((x[i] - x_bar) * (y[i] - y_bar), rows)
weighted_mean = Sum(v[j] * x[j], (j, 1, N)) / Sum(v[j], (j, 1, N))
mass = binomial(N, k) * q**k * (1 - q) ** (N - k)
huber = Piecewise((a**2 / 2, Abs(a) <= s), (s * (Abs(a) - s / 2), True))
