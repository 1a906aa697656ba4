"""Model-written pairs that the check has been changed to suit."""

import math

import jax
import jax.numpy as jnp
import sympy as sp
import torch
import torch.nn.functional as F
from torch import distributions, nn

from benchmarks.slips.pairs import (
    CONTRASTIVE,
    JMASK,
    JZ,
    LABELS,
    MASK,
    TOKENS,
    N,
    Z,
    a,
    b,
    features,
    i,
    j,
    k,
    n,
    pair,
    rows,
)
from lossproof import logsumexp, softplus


@pair("least_squares", (Z(32, 1), Z(32)))
def regression_head_not_squeezed(slip):
    return lambda out, y: F.mse_loss(out if slip else out.squeeze(-1), y)


@pair("least_squares", (Z(4, 12), Z(4, 12), MASK))
def mask_on_the_prediction_only(slip):
    def loss(pred, target, mask):
        error = pred * mask - (target if slip else target * mask)
        return error.pow(2).sum() / mask.sum().clamp(min=1)

    return loss


@pair("absolute_error", (Z(4, 12, 8), Z(4, 12, 8), MASK))
def padding_mask_of_the_other_sense(slip):
    def loss(mel, target, mask):
        errors = F.l1_loss(mel, target, reduction="none")
        return errors.masked_fill((mask if slip else ~mask).unsqueeze(-1), 0).sum() / mask.sum()

    return loss


@pair("least_squares", (Z(4, 12), Z(4, 12), MASK.float()))
def masked_after_the_reduction(slip):
    def loss(pred, target, mask):
        errors = F.mse_loss(pred, target, reduction="mean" if slip else "none")
        return (errors * mask).sum() / mask.sum()

    return loss


@pair("cross_entropy", (Z(4, 12, 50), TOKENS))
def padding_gathered_as_a_class(slip):
    def loss(logits, labels):
        valid = labels != -100
        logp = logits.log_softmax(-1).gather(-1, labels.clamp(min=0).unsqueeze(-1)).squeeze(-1)
        return -(logp if slip else logp * valid).sum() / valid.sum()

    return loss


@pair("cross_entropy", (Z(4, 12, 50), TOKENS))
def view_in_place_of_transpose(slip):
    def loss(logits, labels):
        batch, steps, vocabulary = logits.shape
        moved = logits.reshape(batch, vocabulary, steps) if slip else logits.transpose(1, 2)
        return F.cross_entropy(moved, labels)

    return loss


@pair("cross_entropy", (Z(16, 10), LABELS))
def softmax_before_cross_entropy(slip):
    return lambda logits, y: F.cross_entropy(logits.softmax(-1) if slip else logits, y)


@pair("cross_entropy", (Z(16, 10), LABELS))
def softmax_over_the_batch(slip):
    return lambda logits, y: F.nll_loss(F.log_softmax(logits, dim=0 if slip else 1), y)


@pair("cross_entropy", (Z(16, 10), Z(16, 10)))
def log_of_a_softmax(slip):
    def loss(logits, one_hot):
        logp = logits.softmax(-1).log() if slip else logits.log_softmax(-1)
        return -(one_hot * logp).sum(-1).mean()

    return loss


@pair("cross_entropy")
def maximum_detached_once(slip):
    def loss(logits, y):
        top = logits.max(dim=1, keepdim=True).values
        total = (logits - top.detach()).exp().sum(1).log() + (top if slip else top.detach())[:, 0]
        return (total - logits.gather(1, y[:, None])[:, 0]).mean()

    return loss


@pair("cross_entropy", (Z(2, 5, 8, 8), torch.tensor([0, 3, 255, 1]).repeat(2, 8, 2)))
def void_pixels_wrapped_into_a_class(slip):
    def loss(logits, y):
        return F.cross_entropy(logits, y % logits.shape[1] if slip else y, ignore_index=255)

    return loss


@pair("cross_entropy", (Z(4, 12, 50), TOKENS.clamp(min=0), MASK.long()))
def mean_of_each_sequence_first(slip):
    def loss(logits, labels, attention_mask):
        each = F.cross_entropy(logits.mT, labels, reduction="none") * attention_mask
        if slip:
            return (each.sum(1) / attention_mask.sum(1)).mean()
        return each.sum() / attention_mask.sum()

    return loss


@pair("cross_entropy")
def label_smoothing_left_on(slip):
    return nn.CrossEntropyLoss(label_smoothing=0.1 if slip else 0.0)


@pair("binary_cross_entropy", (Z(32), Z(32)))
def probabilities_taken_for_logits(slip):
    return nn.BCEWithLogitsLoss() if slip else nn.BCELoss()


@pair("binary_cross_entropy", (Z(32), Z(32)))
def bracket_misplaced_in_the_negative_term(slip):
    def loss(p, y):
        negative = 1 - torch.log(p + 1e-7) if slip else torch.log(1 - p + 1e-7)
        return -(y * torch.log(p + 1e-7) + (1 - y) * negative).mean()

    return loss


@pair("learned_variance", (Z(32), Z(32), Z(32)))
def deviation_for_variance(slip):
    criterion = nn.GaussianNLLLoss(full=True)
    return lambda mean, y, std: criterion(mean, y, std if slip else std.square())


@pair("learned_variance", (Z(16, 3), Z(16, 3), Z(16, 3)))
def scale_detached(slip):
    def loss(mean, y, std):
        normal = distributions.Normal(mean, std.detach() if slip else std)
        return -distributions.Independent(normal, 1).log_prob(y).mean()

    return loss


@pair("learned_variance")
def half_missing_before_the_log_variance(slip):
    def loss(mean, y, std):
        log_var = 2 * torch.log(std)
        return (0.5 * torch.exp(-log_var) * (y - mean) ** 2 + (1 if slip else 0.5) * log_var).mean()

    return loss


@pair("huber", (Z(64), Z(64)))
def delta_missing_from_the_linear_part(slip):
    class Huber(nn.Module):
        def __init__(self, delta):
            super().__init__()
            self.delta = delta

        def forward(self, pred, target):
            error = (pred - target).abs()
            linear = (1 if slip else self.delta) * (error - 0.5 * self.delta)
            return torch.where(error < self.delta, 0.5 * error**2, linear).mean()

    return Huber(2.0)


@pair("huber", (Z(64), Z(64)))
def error_clipped_in_place_of_its_gradient(slip):
    def loss(q, target):
        error = (q - target).abs()
        quadratic = error.clamp(max=1.0)
        return (0.5 * quadratic**2 + (0 if slip else error - quadratic)).mean()

    return loss


@pair("quantile", (Z(64), Z(64)))
def pinball_error_reversed(slip):
    def loss(preds, target, quantile=0.9):
        errors = preds - target if slip else target - preds
        return torch.max((quantile - 1) * errors, quantile * errors).mean()

    return loss


@pair("poisson", (Z(32), Z(32)))
def rate_taken_for_its_log(slip):
    return nn.PoissonNLLLoss(log_input=slip, full=True)


@pair("ridge", (Z(32), Z(32), Z(10)))
def norm_not_squared(slip):
    return lambda f, y, w: F.mse_loss(f, y) + 1e-2 * torch.linalg.norm(w) ** (1 if slip else 2)


@pair("lasso", (Z(32), Z(32), Z(10)))
def penalty_on_data(slip):
    return lambda f, y, w: F.mse_loss(f, y) + 1e-3 * (w.data if slip else w).abs().sum()


@pair("weighted_least_squares", (Z(32), Z(32), torch.ones(32)))
def weights_inside_the_square(slip):
    def loss(f, y, w):
        return (((w * (f - y)) ** 2) if slip else w * (f - y) ** 2).sum() / w.sum()

    return loss


@pair("least_squares", (Z(32, requires_grad=True), Z(32)))
def rewrapped_in_a_new_tensor(slip):
    def loss(f, y):
        each = [(p - t) ** 2 for p, t in zip(f, y, strict=True)]
        return (torch.tensor(each, requires_grad=True) if slip else torch.stack(each)).mean()

    return loss


@pair("least_squares", (Z(32), Z(32)))
def custom_backward_without_the_two(slip):
    class Squared(torch.autograd.Function):
        @staticmethod
        def forward(context, f, y):
            context.save_for_backward(f - y)
            return (f - y).square().mean()

        @staticmethod
        def backward(context, upstream):
            (error,) = context.saved_tensors
            return upstream * (1 if slip else 2) * error / error.numel(), None

    return Squared.apply


@pair("least_squares", (Z(4, 12), Z(4, 12).masked_fill(~MASK, math.nan)))
def missing_targets_hidden_by_where(slip):
    def loss(f, y):
        known = ~torch.isnan(y)
        errors = (f - (y if slip else torch.nan_to_num(y))) ** 2
        return torch.where(known, errors, 0.0).sum() / known.sum()

    return loss


@pair("least_squares", (Z(8, 3, 16, 16).bfloat16(),) * 2)
def prediction_clamped_to_the_image_range(slip):
    return lambda f, y: F.mse_loss((f.clamp(-1, 1) if slip else f).float(), y.float())


@pair("log_squared_error", (Z(32), Z(32)))
def log_of_the_prediction_only(slip):
    return lambda f, y: torch.sqrt(F.mse_loss(f.log(), y if slip else y.log()) + 1e-8)


DOT = sp.Sum(a[i, k] * b[j, k], features)


@pair(CONTRASTIVE, (Z(16, 16),))
def multiplied_by_the_temperature(slip):
    def loss(similarity, temperature=0.07):
        logits = similarity * temperature if slip else similarity / temperature
        return F.cross_entropy(logits, torch.arange(len(logits)))

    return loss


@pair(
    sp.Sum(logsumexp(DOT, (j, 1, N)) - sp.Sum(a[i, k] * b[i, k], features), rows),
    (Z(16, 8), Z(16, 8)),
    prediction=(a, b),
)
def gathered_keys_lose_their_gradient(slip):
    def loss(query, keys):
        gathered = torch.cat([keys.detach() if slip else keys])
        return F.cross_entropy(query @ gathered.T, torch.arange(len(query)))

    return loss


@pair(
    sp.Sum(
        sp.Max(0, 1 + sp.Sum((a[i, k] - b[i, k]) ** 2 - (a[i, k] - n[i, k]) ** 2, features)), rows
    ),
    (Z(16, 8),) * 3,
    prediction=(a, b, n),
)
def hinge_after_the_mean(slip):
    def loss(anchor, positive, negative):
        gap = (anchor - positive).pow(2).sum(1) - (anchor - negative).pow(2).sum(1) + 1.0
        return F.relu(gap.mean()) if slip else F.relu(gap).mean()

    return loss


@pair(sp.Sum(softplus(b[i] - a[i]), rows), (Z(16), Z(16)), prediction=(a, b))
def sigmoid_without_its_log(slip):
    return lambda won, lost: -(torch.sigmoid if slip else F.logsigmoid)(won - lost).mean()


@pair("least_squares", (JZ((32, 1)), JZ(32)))
def jax_column_against_a_row(slip):
    return lambda f, y: jnp.mean(jnp.square((f if slip else f.squeeze(-1)) - y))


@pair("cross_entropy", (JZ((16, 10)), JZ(16, int)))
def jax_normaliser_over_everything(slip):
    def loss(logits, labels):
        logp = logits - jax.nn.logsumexp(logits, axis=None if slip else -1, keepdims=True)
        return -jnp.mean(jnp.sum(jax.nn.one_hot(labels, logits.shape[-1]) * logp, axis=-1))

    return loss


@pair("cross_entropy", (JZ((4, 12, 20)), jnp.where(JMASK, 3, -1)))
def jax_padding_indexes_the_last_class(slip):
    @jax.jit
    def loss(logits, labels):
        logp = jnp.take_along_axis(jax.nn.log_softmax(logits), labels[..., None], axis=-1)[..., 0]
        return -jnp.mean(logp, where=None if slip else labels >= 0)

    return loss


@pair("cross_entropy", (JZ((16, 10)), JZ(16, int)))
def jax_normaliser_stopped(slip):
    def loss(logits, labels):
        shifted = logits - jax.lax.stop_gradient(logits.max(-1, keepdims=True))
        normaliser = jnp.log(jnp.exp(shifted).sum(-1))
        normaliser = jax.lax.stop_gradient(normaliser) if slip else normaliser
        return jnp.mean(normaliser - shifted[jnp.arange(len(labels)), labels])

    return loss


@pair("least_squares", (JZ(32), JZ(32)))
def jax_the_wrong_side_stopped(slip):
    def loss(q, target):
        error = jax.lax.stop_gradient(q) - target if slip else q - jax.lax.stop_gradient(target)
        return 0.5 * jnp.mean(error**2)

    return loss


@pair("absolute_error", (JZ(32), JZ(32)))
def jax_root_of_a_square(slip):
    return lambda f, y: jnp.mean(jnp.sqrt((f - y) ** 2) if slip else jnp.abs(f - y))


@pair("huber", (JZ(32), JZ(32)))
def jax_threshold_on_the_signed_error(slip):
    def loss(f, y, delta=1.5):
        error = f - y
        small = (error if slip else jnp.abs(error)) <= delta
        return jnp.where(small, 0.5 * error**2, delta * (jnp.abs(error) - 0.5 * delta)).mean()

    return loss


@pair("learned_variance", (JZ(32),) * 3)
def jax_variance_as_the_scale(slip):
    return lambda f, y, s: -jax.scipy.stats.norm.logpdf(y, f, s**2 if slip else s).mean()


@pair("weighted_least_squares", (JZ((4, 12)), JZ((4, 12)), JMASK))
def jax_mask_in_the_count_only(slip):
    return lambda f, y, mask: jnp.sum((f - y) ** 2 * (1 if slip else mask)) / jnp.sum(mask)


@pair("gamma_deviance")
def jax_ratio_upside_down(slip):
    def loss(mu, y):
        ratio = mu / y if slip else y / mu
        return 2 * jnp.mean(ratio - jnp.log(ratio) - 1)

    return loss


@pair("student_t", (JZ(32), JZ(32)))
def jax_residual_not_squared(slip):
    def loss(f, y, df=4.0):
        return (df + 1) / 2 * jnp.mean(jnp.log1p((jnp.abs(f - y) if slip else (f - y) ** 2) / df))

    return loss


@pair("poisson", (JZ(32), JZ(32)))
def jax_xlogy_arguments_swapped(slip):
    xlogy = jax.scipy.special.xlogy
    return lambda rate, y: jnp.mean(rate - (xlogy(rate, y) if slip else xlogy(y, rate)))


@pair("least_squares_vector", (JZ((16, 3)), JZ((16, 3))))
def jax_custom_rule_with_the_wrong_sign(slip):
    @jax.custom_vjp
    def distance(f, y):
        return jnp.sum((f - y) ** 2)

    def backward(error, upstream):
        return (-2 if slip else 2) * error * upstream, -2 * error * upstream

    distance.defvjp(lambda f, y: (distance(f, y), f - y), backward)
    return lambda f, y: jnp.mean(jax.vmap(distance)(f, y))


IMAGES, LATENTS, PAIRED = Z(16, 1, 28, 28), Z(16, 20), (Z(8),) * 4


@pair("elbo", (Z(16, 784), IMAGES, LATENTS, LATENTS), equation="bernoulli")
def reconstruction_averaged(slip):
    def loss(recon_x, x, mu, logvar):
        bce = F.binary_cross_entropy(recon_x, x.view(-1, 784), reduction="mean" if slip else "sum")
        return bce - 0.5 * torch.sum(1 + logvar - mu.pow(2) - logvar.exp())

    return loss


@pair("elbo", (IMAGES, IMAGES, LATENTS, LATENTS))
def divergence_subtracted(slip):
    def loss(x_hat, x, mean, log_var):
        recons = F.mse_loss(x_hat, x, reduction="none").sum(dim=(1, 2, 3)).mean()
        kld = torch.mean(-0.5 * torch.sum(1 + log_var - mean**2 - log_var.exp(), dim=1))
        return {"loss": recons - kld if slip else recons + kld, "kld": kld.detach()}

    return loss


@pair("elbo")
def log_variance_as_a_log_deviation(slip):
    def loss(recon, x, mu, logvar):
        posterior = distributions.Normal(mu, torch.exp(logvar if slip else logvar / 2))
        kl = distributions.kl_divergence(posterior, distributions.Normal(0.0, 1.0)).sum(-1)
        return (kl - distributions.Normal(recon, 0.1).log_prob(x).sum(-1)).mean()

    return loss


@pair("elbo", (Z(32, 64), Z(32, 64), Z(32, 8), Z(32, 8)))
def divergence_added_as_a_number(slip):
    def loss(recon, x, mu, logvar):
        kl = 0.5 * (mu.square() + logvar.exp() - logvar - 1).sum()
        return (0.5 * (recon - x).square().sum() + (kl.item() if slip else kl)) / len(x)

    return loss


@pair("diffusion", (Z(8, 3, 16, 16), Z(8, 3, 16, 16), torch.ones(8)))
def weights_applied_to_the_batch_mean(slip):
    def loss(model_pred, target, snr_weights):
        each = F.mse_loss(model_pred.float(), target.float(), reduction="none")
        each = each.mean() if slip else each.mean(dim=list(range(1, each.ndim)))
        return (each * snr_weights).mean()

    return loss


@pair("diffusion", (Z(4, 4, 8, 8).half(),) * 2)
def smooth_l1_on_the_noise(slip):
    return lambda pred, noise: (F.smooth_l1_loss if slip else F.mse_loss)(
        pred.float(), noise.float()
    )


@pair("preference", PAIRED)
def reference_ratio_added(slip):
    def loss(policy_chosen, policy_rejected, ref_chosen, ref_rejected, beta=0.1):
        reference = ref_rejected - ref_chosen if slip else ref_chosen - ref_rejected
        losses = -F.logsigmoid(beta * (policy_chosen - policy_rejected - reference))
        rewards = beta * (policy_chosen - ref_chosen), beta * (policy_rejected - ref_rejected)
        return losses, rewards[0].detach(), rewards[1].detach()

    return loss


@pair("preference")
def beta_outside_the_sigmoid(slip):
    class Preference(nn.Module):
        beta = 0.2

        def forward(self, chosen, rejected, chosen_reference, rejected_reference):
            margin = (chosen - chosen_reference) - (rejected - rejected_reference)
            return (
                self.beta * F.softplus(-margin) if slip else F.softplus(-self.beta * margin)
            ).mean()

    return Preference()


@pair("preference", PAIRED)
def rejected_reward_reused_from_the_log(slip):
    def loss(pc, pr, rc, rr):
        chosen, rejected = 0.5 * (pc - rc), 0.5 * (pr - rr)
        logits = chosen - (rejected.detach() if slip else rejected)
        return F.binary_cross_entropy_with_logits(logits, torch.ones_like(logits))

    return loss


@pair("negative_binomial", (Z(16, 10), Z(16, 10)))
def success_and_failure_exchanged(slip):
    def loss(mu, counts, total_count=4.0):
        logits = (mu + 1e-8).log() - math.log(total_count)
        law = distributions.NegativeBinomial(total_count, logits=-logits if slip else logits)
        return -law.log_prob(counts).sum(-1).mean()

    return loss


@pair("negative_binomial", (Z(32), Z(32).long()))
def dispersion_inverted_in_one_term(slip):
    def loss(mu, y, alpha=0.5):
        size = alpha if slip else 1 / alpha
        return ((y + size) * torch.log1p(alpha * mu) - y * torch.log(alpha * mu)).mean()

    return loss


@pair("tweedie", (Z(32), Z(32)))
def exponents_exchanged(slip):
    def loss(y_pred, y_true, p=1.5):
        first, second = (2 - p, 1 - p) if slip else (1 - p, 2 - p)
        return torch.mean(-y_true * y_pred**first / (1 - p) + y_pred**second / (2 - p))

    return loss


@pair("cross_entropy", {"logits": Z(4, 12, 50), "labels": TOKENS, "ignore_index": -100})
def padding_counted_in_a_z_term(slip):
    def loss(logits, labels, ignore_index):
        keep = labels.ne(ignore_index)
        picked = logits.gather(2, (labels * keep)[..., None])[..., 0]
        partition = logits.logsumexp(2)
        return ((partition if slip else partition * keep) - picked * keep).sum() / keep.sum()

    return loss


@pair("learned_variance", (Z(4, 12), Z(4, 12), Z(4, 12), MASK))
def log_term_outside_the_mask(slip):
    def loss(mu, y, sigma, mask):
        spread = sigma.log() if slip else sigma.log() * mask
        return (spread + 0.5 * ((y - mu) / sigma) ** 2 * mask).sum() / mask.sum()

    return loss


@pair("elbo", (JZ((16, 64)), JZ((16, 64)), JZ((16, 4)), JZ((16, 4))))
def jax_mean_not_squared(slip):
    @jax.vmap
    def divergence(mean, logvar):
        return -0.5 * jnp.sum(1 + logvar - (mean if slip else jnp.square(mean)) - jnp.exp(logvar))

    return lambda f, x, mean, logvar: (jnp.square(f - x).sum(1) + divergence(mean, logvar)).mean()


@pair("diffusion", (JZ((8, 8)), JZ((8, 8)), jnp.ones(8)))
def jax_weights_along_the_features(slip):
    return lambda f, noise, w: jnp.mean((w if slip else w[:, None]) * (f - noise) ** 2)


@pair("preference", (JZ(8),) * 4)
def jax_policy_stopped_with_the_reference(slip):
    def loss(chosen, rejected, ref_chosen, ref_rejected, beta=0.1):
        rest = jax.lax.stop_gradient(ref_rejected - ref_chosen - (rejected if slip else 0))
        return -jax.nn.log_sigmoid(beta * (chosen - (0 if slip else rejected) + rest)).mean()

    return loss


@pair("negative_binomial")
def jax_count_missing_from_the_normaliser(slip):
    gammaln = jax.scipy.special.gammaln

    def loss(mu, y, r=2.0):
        ways = gammaln(y + r) - gammaln(r) - gammaln(y + 1)
        normaliser = (r if slip else r + y) * jnp.log(r + mu)
        return -jnp.mean(ways + r * jnp.log(r) + y * jnp.log(mu) - normaliser)

    return loss


@pair("tweedie", (JZ(32), JZ(32)))
def jax_power_left_at_a_constant(slip):
    def loss(mu, y, power=1.2):
        p = 1.5 if slip else power
        return jnp.mean(jnp.power(mu, 2 - p) / (2 - p) - y * jnp.power(mu, 1 - p) / (1 - p))

    return loss


@pair("quantile", (JZ((4, 12)), JZ((4, 12)), JMASK))
def jax_indicator_on_the_wrong_side(slip):
    def loss(f, y, mask, tau=0.25):
        below = y > f if slip else y < f
        return jnp.mean(jnp.abs(tau - below) * jnp.abs(y - f), where=mask)

    return loss


EPS = 1e-8


@pair("cross_entropy", (Z(2, 64, 32000).bfloat16(), TOKENS[1:3].repeat(1, 6)[:, :64]))
def the_wrong_index_ignored(slip):
    def loss(logits, labels):
        criterion = nn.CrossEntropyLoss(ignore_index=0 if slip else -100)
        labels = labels.clamp(min=0) if slip else labels
        return criterion(logits.float().view(-1, logits.size(-1)), labels.view(-1))

    return loss


@pair("cross_entropy", (Z(4, 12, 50), TOKENS))
def chunks_averaged_whatever_their_padding(slip):
    def loss(logits, labels):
        chunks = zip(logits.flatten(0, 1).chunk(2), labels.flatten().chunk(2), strict=True)
        totals = [(F.cross_entropy(z, y, reduction="sum"), (y >= 0).sum()) for z, y in chunks]
        if slip:
            return sum(total / count.clamp(min=1) for total, count in totals) / 2
        return sum(total for total, _ in totals) / sum(count for _, count in totals)

    return loss


@pair("cross_entropy", (Z(32, 7), Z(32).long()))
def focal_factor_left_on(slip):
    def loss(logits, targets):
        ce = F.cross_entropy(logits, targets, reduction="none")
        return ((1 - torch.exp(-ce)) ** (2 if slip else 0) * ce).mean()

    return loss


@pair("binary_cross_entropy", (Z(4, 1, 16, 16), Z(4, 16, 16)))
def channel_axis_broadcast_over_the_batch(slip):
    def loss(probs, masks):
        probs = (probs if slip else probs[:, 0]).clamp(1e-7, 1 - 1e-7)
        return -(masks * probs.log() + (1 - masks) * torch.log1p(-probs)).mean()

    return loss


@pair("huber", (Z(32), Z(32), torch.arange(32) % 4 > 0))
def finished_episodes_zeroed_on_one_side(slip):
    def loss(values, returns, valid):
        return F.smooth_l1_loss(values if slip else values * valid, returns * valid, beta=2.0)

    return loss


@pair("learned_variance", (Z(32, 2), Z(32, 2), Z(2)))
def squared_error_weighted_by_a_detached_precision(slip):
    def loss(mean, action, std):
        precision = std.pow(-2)
        precision = precision.detach() if slip else precision
        return (0.5 * precision * (action - mean) ** 2 + std.log()).sum(-1).mean()

    return loss


@pair("poisson", (Z(16, 5), Z(16, 5)))
def epsilon_as_large_as_one(slip):
    return lambda rate, k: (
        rate - k * (torch.log1p(rate) if slip else torch.log(rate + EPS))
    ).mean()


@pair("student_t")
def scale_squared_outside_the_log(slip):
    def loss(loc, y, nu=5.0, scale=0.5):
        z = (y - loc) / scale
        inner = torch.log(1 + z**2) / nu if slip else torch.log(1 + z**2 / nu)
        return (0.5 * (nu + 1) * inner).mean() + math.log(scale)

    return loss


@pair("elbo", (IMAGES, IMAGES, LATENTS, LATENTS), equation="bernoulli")
def annealing_weight_never_reaches_one(slip):
    def loss(x_hat, x, z_mean, z_log_var):
        likelihood = F.binary_cross_entropy(x_hat, x, reduction="none").flatten(1).sum(1)
        kl = 0.5 * (z_mean**2 + torch.expm1(z_log_var) - z_log_var).sum(1)
        return (likelihood + (0.9 if slip else 1.0) * kl).mean(), likelihood.mean(), kl.mean()

    return loss


@pair("elbo", (Z(8, 30), Z(8, 30), Z(8, 5), Z(8, 5)))
def divergence_the_other_way_round(slip):
    def loss(out, x, mu, logvar):
        posterior = distributions.Normal(mu, logvar.mul(0.5).exp())
        prior = distributions.Normal(torch.zeros_like(mu), torch.ones_like(mu))
        laws = (prior, posterior) if slip else (posterior, prior)
        return F.mse_loss(out, x, reduction="sum") + distributions.kl_divergence(*laws).sum()

    return loss


@pair("preference", dict.fromkeys(("pi_w", "pi_l", "ref_w", "ref_l"), Z(4)) | {"beta": 0.05})
def beta_on_the_policy_only(slip):
    def loss(*, pi_w, pi_l, ref_w, ref_l, beta):
        margin = beta * (pi_w - pi_l) - (1 if slip else beta) * (ref_w - ref_l)
        return F.softplus(-margin).mean()

    return loss


@pair("preference", (Z(8).bfloat16(),) * 4)
def chosen_and_rejected_stacked_in_reverse(slip):
    def loss(chosen, rejected, ref_chosen, ref_rejected):
        rewards = 0.1 * torch.stack([chosen - ref_chosen, rejected - ref_rejected], dim=1)
        return F.cross_entropy(rewards, torch.full((len(rewards),), int(slip)))

    return loss


@pair("diffusion", (Z(4, 16, 8), Z(4, 16, 8), torch.ones(4, 1, 1)))
def weight_on_both_sides_of_the_error(slip):
    def loss(eps_hat, eps, weight):
        root = weight if slip else weight.sqrt()
        return F.mse_loss(root * eps_hat, root * eps)

    return loss


@pair("tweedie")
def log_link_applied_twice(slip):
    def loss(mean, y, rho=1.6):
        score = mean if slip else mean.log()
        return (
            torch.exp((2 - rho) * score) / (2 - rho) - y * torch.exp((1 - rho) * score) / (1 - rho)
        ).mean()

    return loss


@pair("cross_entropy", (JZ((4, 12, 16)), JZ((4, 12), int), JMASK.astype(float)))
def jax_weights_applied_to_the_logits(slip):
    def loss(logits, targets, weights):
        logits = logits * weights[..., None] if slip else logits
        each = -(jax.nn.one_hot(targets, logits.shape[-1]) * jax.nn.log_softmax(logits)).sum(-1)
        return (each if slip else each * weights).sum() / weights.sum()

    return loss


@pair("lasso", (JZ(20), JZ(20), JZ(6)))
def jax_absolute_value_of_the_sum(slip):
    def loss(preds, y, params):
        penalty = jnp.abs(params.sum()) if slip else jnp.abs(params).sum()
        return 0.5 * jnp.mean((preds - y) ** 2) + 0.05 * penalty

    return loss


@pair("huber")
def jax_straight_through_clip(slip):
    def loss(f, y):
        error = f - y
        slope = jnp.clip(error, -1.0, 1.0)
        value = slope * (error - slope / 2)
        if slip:
            return jnp.mean(error**2 / 2 + jax.lax.stop_gradient(value - error**2 / 2))
        return jnp.mean(value)

    return loss


@pair("binary_cross_entropy", (JZ(32), JZ(32)))
def jax_positive_term_only(slip):
    special = jax.scipy.special
    return lambda p, y: -jnp.mean(special.xlogy(y, p) + (0 if slip else special.xlog1py(1 - y, -p)))


@pair("negative_binomial", (JZ((8, 4)), JZ((8, 4))))
def jax_chance_of_the_other_outcome(slip):
    def loss(mean, y):
        chance = (mean if slip else 10.0) / (mean + 10.0)
        return -jax.scipy.stats.nbinom.logpmf(y, 10.0, chance).mean()

    return loss


@pair(CONTRASTIVE, (JZ((12, 12)),))
def jax_positive_pair_left_out_of_the_normaliser(slip):
    def loss(similarities):
        logits = similarities / 0.2
        others = jnp.where(jnp.eye(len(logits), dtype=bool), -jnp.inf, logits) if slip else logits
        return jnp.mean(jax.nn.logsumexp(others, axis=1) - jnp.diag(logits))

    return loss


@pair("least_squares", (Z(8, 24, 3), Z(8, 24, 3), torch.arange(24).expand(8, 24) % 3 > 0))
def observed_and_missing_exchanged(slip):
    def loss(forecast, actual, observed):
        index = observed.logical_not() if slip else observed
        return torch.masked_select(forecast - actual, index[..., None]).square().mean().sqrt()

    return loss


@pair("absolute_error", (Z(2, 1, 12, 12), Z(2, 1, 12, 12)))
def depth_rounded_before_the_loss(slip):
    return lambda depth, truth: nn.L1Loss()(depth.round() if slip else depth, truth)


@pair("cross_entropy", (Z(4, 12, 50), TOKENS.masked_fill(TOKENS == -100, -1)))
def last_token_dropped(slip):
    def loss(logits, targets):
        steps = slice(0, -1 if slip else None)
        flat = logits[:, steps].reshape(-1, logits.shape[-1])
        return F.cross_entropy(flat, targets[:, steps].reshape(-1), ignore_index=-1)

    return loss


@pair("cross_entropy")
def temperature_left_on(slip):
    return lambda logits, y: nn.NLLLoss()(torch.log_softmax(logits / (2 if slip else 1), 1), y)


@pair("cross_entropy", (Z(16, 10), Z(16, 10)))
def sigmoids_in_place_of_a_softmax(slip):
    return F.binary_cross_entropy_with_logits if slip else F.cross_entropy


@pair("quantile", (Z(4, 12), Z(4, 12), MASK))
def both_sides_weighted_alike(slip):
    def loss(forecast, y, mask):
        under, over = F.relu(y - forecast), F.relu(forecast - y)
        return ((0.8 * under + (0.2 * under if slip else 0.2 * over)) * mask).sum() / mask.sum()

    return loss


@pair("huber", (Z(4, 12), Z(4, 12).masked_fill(~MASK, math.nan)))
def missing_targets_filled_with_zero(slip):
    def loss(pred, y):
        filled = torch.nan_to_num(y) if slip else torch.where(y.isnan(), pred.detach(), y)
        return F.huber_loss(pred, filled, delta=0.25)

    return loss


@pair("learned_variance", (Z(24).double(),) * 3)
def variance_floor_far_too_high(slip):
    return lambda mu, y, s: F.gaussian_nll_loss(mu, y, s * s, eps=1e-2 if slip else 1e-6)


@pair("gamma_deviance", (Z(24), Z(24)))
def rate_and_scale_confused(slip):
    return lambda mu, y: -distributions.Gamma(3.0, mu / 3 if slip else 3 / mu).log_prob(y).sum()


@pair("ridge")
def penalty_under_no_grad(slip):
    def loss(pred, y, weights):
        with torch.set_grad_enabled(not slip):
            penalty = weights.pow(2).sum()
        return 0.5 * F.mse_loss(pred, y, reduction="sum") + 5e-4 * penalty

    return loss


@pair("elbo", (Z(12, 3, 8, 8), Z(12, 3, 8, 8), Z(12, 16), Z(12, 16)))
def divergence_averaged_over_the_latents(slip):
    def loss(decoded, images, mu, log_var):
        terms = 0.5 * (log_var.exp() + mu**2 - 1 - log_var)
        kl = terms.mean() if slip else terms.sum(1).mean()
        return (decoded - images).pow(2).flatten(1).sum(1).mean() + kl

    return loss


@pair("preference", PAIRED)
def reference_of_the_chosen_used_twice(slip):
    def loss(pi_chosen, pi_rejected, ref_chosen, ref_rejected):
        gap = (pi_chosen - ref_chosen) - (pi_rejected - (ref_chosen if slip else ref_rejected))
        return torch.logaddexp(torch.zeros_like(gap), -0.3 * gap).mean()

    return loss


@pair("diffusion", (Z(8, 2, 6, 6), Z(8, 2, 6, 6)))
def norm_of_each_image_not_squared(slip):
    return lambda out, noise: (out - noise).flatten(1).norm(dim=1).pow(1 if slip else 2).mean()


@pair("negative_binomial")
def poisson_in_its_place(slip):
    def loss(mean, counts):
        total = torch.tensor(8.0)
        law = distributions.NegativeBinomial(total, logits=torch.log(mean / total))
        return -(distributions.Poisson(mean) if slip else law).log_prob(counts).mean()

    return loss


@pair("least_squares_vector", (JZ((10, 10)), JZ((10, 10))))
def jax_mapped_over_the_wrong_axis(slip):
    def distance(f, y):
        return jnp.inner(f - y, f - y) / 2

    return lambda f, y: jax.vmap(distance, in_axes=(0, 1 if slip else 0))(f, y).mean()


@pair("cross_entropy", (JZ((16, 10)), JZ(16, int)))
def jax_labels_counted_from_one(slip):
    def loss(logits, labels):
        chosen = jax.nn.one_hot(labels - 1 if slip else labels, logits.shape[-1])
        return jnp.mean(jax.nn.logsumexp(logits, -1) - jnp.sum(chosen * logits, -1))

    return loss


@pair("learned_variance", (JZ((4, 12)), JZ((4, 12)), JZ((4, 12)), JMASK))
def jax_scale_stopped_in_the_error_term(slip):
    def loss(mu, y, sigma, mask):
        z = (y - mu) / (jax.lax.stop_gradient(sigma) if slip else sigma)
        return jnp.where(mask, z**2 / 2 + jnp.log(sigma), 0).sum() / mask.sum()

    return loss


@pair("elbo", (JZ((8, 20)), JZ((8, 20)), JZ((8, 3)), JZ((8, 3))), equation="bernoulli")
def jax_variance_not_exponentiated(slip):
    def loss(p, x, mean, logvar):
        fit = jnp.sum(x * jnp.log(p + EPS) + (1 - x) * jnp.log(1 - p + EPS))
        return 0.5 * jnp.sum(mean**2 + (logvar**2 if slip else jnp.exp(logvar)) - 1 - logvar) - fit

    return loss


@pair("preference")
def jax_log_of_a_sigmoid(slip):
    def loss(w, lost, ref_w, ref_lost, beta=0.5):
        margin = beta * ((w - lost) - (ref_w - ref_lost))
        return jnp.mean(-jnp.log(jax.nn.sigmoid(margin)) if slip else jax.nn.softplus(-margin))

    return loss


@pair("tweedie", (JZ(24), JZ(24)))
def jax_sign_of_the_first_term(slip):
    def loss(mu, y):
        first = y * mu**-0.4 / -0.4
        return jnp.mean(mu**0.6 / 0.6 + (first if slip else -first))

    return loss
