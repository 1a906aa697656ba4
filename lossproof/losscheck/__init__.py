"""Is this code the loss that was derived?

Read it in this order: objective, evaluation, layout, cases, ranking, check.
"""

from lossproof.losscheck.check import assert_loss_matches
from lossproof.losscheck.result import Match

__all__ = ["Match", "assert_loss_matches"]
