"""What shows that a callable is not the derived loss."""

from __future__ import annotations

import numpy as np

from lossproof.losscheck.layout import Layout


class Failure(Exception):
    """One point where the callable breaks, or two that it misranks, the better one first."""

    def __init__(
        self, kind: str, what: str, layout: Layout, points: np.ndarray, slip: str = ""
    ) -> None:
        super().__init__(what)
        self.kind, self.what, self.layout, self.points, self.slip = kind, what, layout, points, slip
