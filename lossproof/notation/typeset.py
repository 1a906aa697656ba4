"""Formulas as boxes, with every kind of node registered."""

from lossproof.notation import layout, nodes

nodes.register()
typeset, sides, SYMBOLS = layout.layout, layout.sides, layout.SYMBOLS
