"""Direct preference optimisation: −Σ log σ(β (log π/ρ of the chosen − log π/ρ of the rejected)).

π is the policy and ρ the reference, both positive. The loss is the negative log-likelihood of
Bradley and Terry's model of choices, for the reward of which π is the best policy.
"""

from sympy import Eq, Expr, Function, IndexedBase, Product, Rational, Sum, Symbol, exp, log, symbols

from lossproof import KL, ArgMax, ArgMin, Categorical, Derivation, Named, sigmoid

i, j, k, won, lost = symbols("i j k a b", integer=True)
N, K = symbols("N K", integer=True, positive=True)
beta, theta = Symbol("beta", positive=True), Symbol("theta", real=True)
r = IndexedBase("r", real=True)  # the reward of each answer to one prompt
policy, rho = IndexedBase("q", positive=True), IndexedBase("rho", positive=True)
answers = (k, 1, K)

Z = Named("Z", Sum(rho[j] * exp(r[j] / beta), (j, 1, K)))


def best(answer: Expr) -> Expr:
    return rho[answer] * exp(r[answer] / beta) / Z


def divergence(other: Expr) -> Expr:
    return KL(Categorical(policy[k], answers), Categorical(other, answers))


objective = Sum(policy[k] * r[k], answers) - beta * divergence(rho[k])

d = Derivation("preference", "Bradley and Terry's choices give the DPO loss")
d.assume("policy", Eq(Sum(policy[k], answers), 1))
d.step("1", objective, beta * log(Z) - beta * divergence(best(k)), note="Reward, less β KL.")
d.then("2", beta * log(Z), relation="<=", note="So no policy beats ρ exp(r/β)/Z.")
d.step("3", r[won], beta * log(best(won) / rho[won]) + beta * log(Z), note="Solve for the reward.")
d.step("4", exp(r[won]) / (exp(r[won]) + exp(r[lost])), sigmoid(r[won] - r[lost]), note="A choice.")
d.then(
    "5",
    sigmoid(beta * log(best(won) / rho[won]) - beta * log(best(lost) / rho[lost])),
    note="Z cancels.",
)

# Over a data set of pairs, with the model's log-probabilities in place of the best policy's.
chosen, rejected = (log(Function(name, positive=True)(i, theta)) for name in ("pi_w", "pi_l"))
references = [log(IndexedBase(name, positive=True)[i]) for name in ("rho_w", "rho_l")]
rewards = beta * (chosen - references[0]), beta * (rejected - references[1])
chance = exp(rewards[0]) / (exp(rewards[0]) + exp(rewards[1]))
d.step(
    "theorem",
    ArgMax(Product(chance, (i, 1, N)), theta),
    ArgMin(Sum(-log(sigmoid(rewards[0] - rewards[1])), (i, 1, N)), theta),
)
d.as_loss(
    "theorem",
    prediction=(chosen, rejected),
    extra=tuple(references),
    names=("chosen", "rejected", "reference_chosen", "reference_rejected"),
    defaults={beta: Rational(1, 10)},
)
