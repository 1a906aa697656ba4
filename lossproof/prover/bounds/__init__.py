"""Inequalities that the signs of their parts do not show. `methods` has the order of attack."""
