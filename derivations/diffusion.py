"""A diffusion model's loss: Σ w (ε − f)², for a real noise ε, its prediction f and a weight w > 0.

One step keeps a share α of the signal's variance, and the steps before it have kept a share a.
The loss is the KL divergence from the true reverse step to the model's, less a constant.
"""

from sympy import Eq, Expr, Function, IndexedBase, Sum, Symbol, sqrt, symbols

from lossproof import KL, ArgMin, Derivation, Law, Named, Normal, Random
from lossproof import Expectation as E
from lossproof import Variance as Var

x0, u, x, c, m, noise, theta = symbols("x_0 u x c m epsilon theta", real=True)
alpha, a, s, sigma = symbols("alpha a s sigma", positive=True)
U, X = Random("U", "continuous"), Random("X", "continuous")  # before and after the step


def noised(clean: Expr, kept: Expr) -> Normal:
    return Normal(sqrt(kept) * clean, sqrt(1 - kept))


def denoised(x: Expr, noise: Expr, alpha: Expr, kept: Expr) -> Expr:
    """The reverse step's mean, from the noise that is in x."""
    return (x - (1 - alpha) / sqrt(1 - kept) * noise) / sqrt(alpha)


centre = Named("μ", (sqrt(a) * (1 - alpha) * x0 + sqrt(alpha) * (1 - a) * x) / (1 - alpha * a))
reverse = Normal(centre, sqrt((1 - alpha) * (1 - a) / (1 - alpha * a)))

d = Derivation("diffusion", "A Gaussian reverse step gives a weighted squared error on the noise")
d.assume("shares", alpha < 1, a < 1)
d.assume("forward", Law(U, noised(x0, a)), Law(X, noised(U, alpha)))
d.step("1", E(X), sqrt(alpha * a) * x0, note="Steps compose: the shares multiply.")
d.step("2", Var(X), 1 - alpha * a)
d.step(
    "3",
    noised(u, alpha).density(x) * noised(x0, a).density(u) / noised(x0, alpha * a).density(x),
    reverse.density(u),
    note="By Bayes' rule the true reverse step is Gaussian.",
)
d.step(
    "4",
    KL(Normal(c, s), Normal(m, sigma)),
    (c - m) ** 2 / (2 * sigma**2) + KL(Normal(0, s), Normal(0, sigma)),
    note="Only the first term depends on the model's mean m.",
)
d.assume("noise", Eq(x, sqrt(alpha * a) * x0 + sqrt(1 - alpha * a) * noise))
d.step(
    "5",
    centre,
    denoised(x, noise, alpha, alpha * a),
    note="So the model need only predict the noise.",
)

# Over a data set: each point has a step of its own, with ᾱ = α a, and independent coordinates j.
i, j = symbols("i j", integer=True)
N, D = (Symbol(name, integer=True, positive=True) for name in "ND")
alphas, shares, sd, w = (
    IndexedBase(name, positive=True)[i] for name in ("alpha_t", "ᾱ", "sigma_t", "w")
)
y, z = (IndexedBase(name, real=True)[i, j] for name in "yz")  # the noisy point, and its noise
f = Function("f", real=True)(i, j, theta)
ranges = (j, 1, D), (i, 1, N)

true_mean = Named("mu_ij", denoised(y, z, alphas, shares))
model_mean = Named("m_ij", denoised(y, f, alphas, shares))
d.assume("steps", alphas < 1, shares < 1)
d.assume("weights", Eq(w, (1 - alphas) ** 2 / (2 * sd**2 * alphas * (1 - shares))))
d.step(
    "theorem",
    ArgMin(Sum((true_mean - model_mean) ** 2 / (2 * sd**2), *ranges), theta),
    ArgMin(Sum(w * (z - f) ** 2, *ranges), theta),
)
# Most code trains on the simplified loss, in which every weight is 1.
d.as_loss(
    "theorem",
    prediction=f,
    target=z,
    extra=(w,),
    names=("prediction", "noise", "weight"),
    defaults={"weight": 1},
)
