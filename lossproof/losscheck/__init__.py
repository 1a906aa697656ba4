"""Is this code the loss that was derived?

`extraction` reads an `objective` off a derivation, and `evaluation` computes it on the points
that `cases` draws. `ranking` and `gradients` compare the `coded` loss with it, and `check` leads.
"""

from lossproof.losscheck.check import assert_loss_matches
from lossproof.losscheck.result import Match

__all__ = ["Match", "assert_loss_matches"]
