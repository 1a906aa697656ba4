"""A variational autoencoder's loss: Σ (x − f)²/2σ² + ½ Σ (μ² + exp v − 1 − v), for real values.

The encoder gives the mean μ and the log-variance v of each latent, and f is decoded from one draw
of them. The loss is minus the evidence lower bound, and drops log √(2πσ²) for each output.
"""

from sympy import Expr, Function, IndexedBase, Sum, Symbol, exp, log, pi, symbols

from lossproof import ArgMax, ArgMin, Derivation, ForAll, Law, Measure, Normal, Random, p
from lossproof import Expectation as E

x, z, m, theta = symbols("x z m theta", real=True)
s, sigma = symbols("s sigma", positive=True)
g = Function("g", real=True)
X, Z, q = Random("X", "continuous"), Random("Z", "continuous"), Measure("q")

observed, latent = X.at(x), Z.at(Z)
weight = p(observed, latent) / q(latent)
reconstruction = E(log(p(observed | latent)), under=q)
divergence = E(log(q(latent) / p(latent)), under=q)


def gaussian_divergence(mean: Expr, variance: Expr) -> Expr:
    return (mean**2 + variance - 1 - log(variance)) / 2


d = Derivation("elbo", "The evidence lower bound gives a squared error plus a KL divergence")
d.assume("densities > 0", ForAll(z, p(observed, Z.at(z)) > 0), ForAll(z, q(Z.at(z)) > 0))
d.step("1", log(p(observed)), log(E(weight, under=q)), note="Integrate z out, weighted by q/q.")
d.then("2", E(log(weight), under=q), relation=">=", note="Jensen's inequality.")
d.then("3", reconstruction - divergence, note="The evidence lower bound.")

d.assume("prior", Law(Z, Normal(0, 1)))
d.assume("encoder", q.of(Law(Z, Normal(m, s))))
d.assume("decoder", Law(X, Normal(g(Z), sigma)))
d.step("4", divergence, gaussian_divergence(m, s**2))
d.step(
    "5",
    reconstruction,
    -E((x - g(Z)) ** 2, under=q) / (2 * sigma**2) - log(2 * pi * sigma**2) / 2,
)

# Over a data set, with independent outputs j and latents k, and one draw for each point.
i, j, k = symbols("i j k", integer=True)
N, D, K = (Symbol(name, integer=True, positive=True) for name in "NDK")
data = IndexedBase("y", real=True)[i, j]
f = Function("f", real=True)(i, j, theta)
mu, v = Function("mu", real=True)(i, k, theta), Function("v", real=True)(i, k, theta)
points, outputs, latents = (i, 1, N), (j, 1, D), (k, 1, K)

bound = Sum(log(Normal(f, sigma).density(data)), outputs) - Sum(
    gaussian_divergence(mu, exp(v)), latents
)
loss = Sum((data - f) ** 2, outputs) / (2 * sigma**2) + Sum(mu**2 + exp(v) - 1 - v, latents) / 2

# For outputs in [0, 1], such as pixels, the decoder often gives the chance c of a 1 instead.
chance, pixel = Function("c", positive=True)(i, j, theta), IndexedBase("b", nonnegative=True)[i, j]
penalty = Sum(gaussian_divergence(mu, exp(v)), latents)
fit = Sum(log(chance**pixel * (1 - chance) ** (1 - pixel)), outputs)
cross_entropy = -Sum(pixel * log(chance) + (1 - pixel) * log(1 - chance), outputs)
d.assume("pixels", chance < 1, pixel <= 1)
d.step(
    "bernoulli",
    ArgMax(Sum(fit - penalty, points), theta),
    ArgMin(Sum(cross_entropy + penalty, points), theta),
)
names = "reconstruction", "target", "mu", "logvar"
d.as_loss("bernoulli", prediction=chance, target=pixel, extra=(mu, v), names=names)

d.step("theorem", ArgMax(Sum(bound, points), theta), ArgMin(Sum(loss, points), theta))
d.as_loss("theorem", prediction=f, target=data, extra=(mu, v), names=names, defaults={sigma: 1})
