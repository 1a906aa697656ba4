"""Model-written pairs that the check has not been changed to suit. If it is, move them."""

import jax
import jax.numpy as jnp
import torch
import torch.nn.functional as F

from benchmarks.slips.pairs import CONTRASTIVE, JMASK, JZ, LABELS, MASK, Z, pair


@pair("least_squares", (Z(16, 1, 10), Z(16, 10)))
def sequence_axis_left_in(slip):
    return lambda out, y: ((out if slip else out[:, -1]) - y).pow(2).mean()


@pair("least_squares", (Z(32), Z(32)))
def squared_after_the_mean(slip):
    return lambda value, returns: (
        0.5 * ((value - returns).mean() ** 2 if slip else ((value - returns) ** 2).mean())
    )


@pair("weighted_least_squares", (Z(6, 9), Z(6, 9), torch.rand(6, 1) + 0.1))
def importance_weights_divided_by(slip):
    def loss(q, target, importance):
        errors = F.mse_loss(q, target, reduction="none")
        return (errors / importance if slip else errors * importance).mean()

    return loss


@pair("absolute_error", (Z(4, 12, 6), Z(4, 12, 6), MASK))
def lengths_off_by_one(slip):
    def loss(frames, target, mask):
        lengths = mask.sum(1, keepdim=True)
        steps = torch.arange(mask.shape[1])
        valid = steps <= lengths if slip else steps < lengths
        return (frames - target).abs()[valid].mean()

    return loss


@pair("cross_entropy", (Z(3, 6, 5, 5), torch.tensor([0, 2, 5, 255, 1]).repeat(3, 5, 1)))
def channels_flattened_without_a_permute(slip):
    def loss(logits, y):
        flat = (logits if slip else logits.permute(0, 2, 3, 1)).reshape(-1, logits.shape[1])
        return F.cross_entropy(flat, y.reshape(-1), ignore_index=255)

    return loss


@pair("cross_entropy", (Z(16, 10), LABELS))
def relu_on_the_logits(slip):
    return lambda logits, y: F.cross_entropy(F.relu(logits) if slip else logits, y)


@pair("cross_entropy", (Z(16, 10), Z(16, 10)))
def probabilities_passed_to_the_divergence(slip):
    def loss(logits, one_hot):
        scores = logits.softmax(1) if slip else logits.log_softmax(1)
        return F.kl_div(scores, one_hot, reduction="batchmean")

    return loss


@pair("binary_cross_entropy", (Z(8, 5), Z(8, 5)))
def positives_weighted(slip):
    return lambda p, y: F.binary_cross_entropy(
        p, y, weight=1 + y if slip else None, reduction="sum"
    )


@pair("huber")
def quadratic_and_linear_parts_exchanged(slip):
    def loss(pred, target, delta=0.7):
        size = torch.abs(pred - target)
        parts = 0.5 * size**2, delta * size - 0.5 * delta**2
        return torch.where(size > delta if slip else size <= delta, *parts).sum()

    return loss


@pair("poisson", (Z(20).double(), Z(20).long()))
def log_rate_detached(slip):
    def loss(rate, spikes):
        log_rate = rate.log()
        return (
            rate - spikes * (log_rate.detach() if slip else log_rate) + torch.lgamma(spikes + 1.0)
        ).mean()

    return loss


@pair("elbo", (Z(10, 40), Z(10, 40), Z(10, 6), Z(10, 6)))
def free_bits_left_on(slip):
    def loss(recon, x, mu, logvar):
        kl = -0.5 * (1 + logvar - mu * mu - torch.exp(logvar))
        return ((kl.clamp(min=0.1) if slip else kl).sum() + 2 * (recon - x).square().sum()) / len(x)

    return loss


@pair("preference", {"chosen": Z(6), "rejected": Z(6), "ref_c": Z(6), "ref_r": Z(6)})
def margin_averaged_before_the_sigmoid(slip):
    def loss(chosen, rejected, ref_c, ref_r, beta=0.1):
        margin = beta * (chosen - ref_c - rejected + ref_r)
        return -F.logsigmoid(margin.mean() if slip else margin).mean()

    return loss


@pair("diffusion", (Z(6, 3, 8, 8).bfloat16(), Z(6, 3, 8, 8).bfloat16(), torch.ones(6)))
def weights_in_the_wrong_order(slip):
    def loss(predicted, noise, weights):
        each = (predicted.float() - noise.float()).square().mean((1, 2, 3))
        return (each * (weights.sort().values if slip else weights)).mean()

    return loss


@pair("tweedie", (Z(16), Z(16)))
def divisors_left_out(slip):
    def loss(y_pred, y_true, power=1.3):
        first, second = y_true * y_pred.pow(1 - power), y_pred.pow(2 - power)
        return (first + second if slip else second / (2 - power) - first / (1 - power)).mean()

    return loss


@pair("absolute_error", (JZ((4, 12)), JZ((4, 12)), JMASK))
def jax_mask_of_the_first_row_for_all(slip):
    return lambda f, y, mask: jnp.sum(jnp.abs(f - y), where=mask[0] if slip else mask)


@pair("cross_entropy", (JZ((4, 12, 9)), jnp.where(JMASK, 2, -100)))
def jax_padding_left_in_the_normaliser(slip):
    def loss(logits, labels):
        valid = labels != -100
        each = jax.nn.logsumexp(logits, -1) - (
            jax.nn.one_hot(labels, logits.shape[-1]) * logits
        ).sum(-1)
        return (each if slip else jnp.where(valid, each, 0)).sum() / jnp.maximum(valid.sum(), 1)

    return loss


@pair("log_squared_error")
def jax_log_of_the_difference(slip):
    def loss(f, y):
        return jnp.mean(jnp.square(jnp.log1p(jnp.abs(f - y)) if slip else jnp.log(f / y)))

    return loss


@pair("ridge", (JZ(16), JZ(16), JZ((4, 3))))
def jax_decay_on_stopped_parameters(slip):
    def loss(preds, y, kernel):
        decayed = jax.lax.stop_gradient(kernel) if slip else kernel
        return jnp.mean((preds - y) ** 2) + 1e-4 * jnp.vdot(kernel, decayed)

    return loss


@pair("negative_binomial", (JZ(16), JZ(16, int)))
def jax_mean_and_count_exchanged(slip):
    def loss(mu, k, r=3.0):
        odds = k / (k + r) if slip else mu / (mu + r)
        return jnp.mean(r * jnp.log1p(mu / r) - k * jnp.log(odds + 1e-12))

    return loss


@pair(CONTRASTIVE, (JZ((8, 8)),))
def jax_softmax_down_the_columns(slip):
    return lambda sim: -jnp.trace(jax.nn.log_softmax(sim * 10.0, axis=0 if slip else 1)) / len(sim)
