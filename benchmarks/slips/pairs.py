"""What the pairs share. Each is a function of `slip` that returns a loss with or without it."""

import jax.numpy as jnp
import sympy as sp
import torch

from lossproof import logsumexp

PAIRS = []
Z, JZ = torch.zeros, jnp.zeros
MASK = torch.arange(12) < torch.tensor([[12], [9], [5], [7]])
TOKENS = (torch.arange(48).reshape(4, 12) % 50).masked_fill(~MASK, -100)
JMASK, LABELS = jnp.asarray(MASK.numpy()), torch.arange(16) % 10

i, j, k, N, D = sp.symbols("i j k N D", integer=True, positive=True)
a, b, n, s, y = (sp.IndexedBase(name, real=True) for name in "abnsy")
rows, features, tau = (i, 1, N), (k, 1, D), sp.Symbol("tau", positive=True)
CONTRASTIVE = sp.Sum(logsumexp(s[i, j] / tau, (j, 1, N)) - s[i, i] / tau, rows)


def pair(derivation, like=None, **options):
    def register(make):
        PAIRS.append((make.__module__.rpartition(".")[2], make, derivation, like, options))

    return register
