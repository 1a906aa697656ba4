"""Cross-entropy: Σ log Σₖ exp fₖ − f_y, for a class y in 1..K and real logits f.

It drops nothing.
"""

from sympy import IndexedBase, Sum, Symbol, exp, log

from lossproof import Derivation, Law, Random, p

from . import least_squares as base
from ._shared import supervised, theorem, total_chance
from .least_squares import M, Theta, X, h, i, m, model, theta, x, xi

k, K = Symbol("k", integer=True), Symbol("K", integer=True, positive=True)
y, Y = IndexedBase("y", integer=True, positive=True), Random("Y", "discrete")
classes, labels = (k, 1, K), {base.y: y, base.Y[i]: Y[i]}
logit = h(x[i], k, theta, m)
loss = log(Sum(exp(logit), classes)) - h(x[i], y[i], theta, m)

d = Derivation("cross_entropy", "Categorical labels under a softmax give the cross-entropy")
supervised(d, labels)
d.assume("labels", y[i] <= K)
softmax = exp(h(X[i], Y[i], Theta, M)) / Sum(exp(h(X[i], k, Theta, M)), classes)
law = Law(Y[i], softmax, given=(X[i], Theta, M), where=(Y[i] >= 1) & (Y[i] <= K))
d.assume("6", law)
total_chance(d, law, 1, K)
d.step("7", log(p(Y[i].at(y[i]) | xi, model)), -loss)
theorem(d, loss, labels)
d.as_loss("theorem", prediction=logit, target=y[i])
