"""Near misses: a statement with one small slip, of the kinds that people make."""

from contextlib import suppress
from dataclasses import replace

import sympy as sp

from lossproof.checking.matrices import require_shapes
from lossproof.language import ArgMax, ArgMin, Density, Event, Given, Optimum

CONFUSED = [
    (sp.exp, sp.log),
    (sp.sin, sp.cos),
    (sp.Sum, sp.Product),
    (sp.Add, sp.Mul),
    (sp.Max, sp.Min),
    (sp.Abs, sp.sign),
    (sp.floor, sp.ceiling),
    (sp.gamma, sp.factorial),
    (sp.Lt, sp.Le),
    (sp.Gt, sp.Ge),
    (sp.Eq, sp.Ne),
    (ArgMax, ArgMin),
]
OTHER = dict(CONFUSED) | {second: first for first, second in CONFUSED}


def mutant(statement, draw):
    """The slip may be harmless, so the mutant may still be true."""
    while True:
        slip = draw.one(in_a_side, in_a_side, in_a_side, in_a_condition, in_a_declaration)
        # SymPy refuses some of the trees that this tries to build, and we those of the wrong shape.
        with suppress(TypeError, ValueError, IndexError, AttributeError):
            if (changed := slip(statement, draw)) != statement:
                require_shapes(changed)
                return changed


def in_a_side(statement, draw):
    side = draw.one("lhs", "rhs")
    if draw.random() < 0.05 and not isinstance(statement.lhs, Optimum):
        return replace(statement, relation=draw.one("==", "!=", "<", "<=", ">", ">="))
    return replace(statement, **{side: somewhere(getattr(statement, side), statement, draw)})


def in_a_condition(statement, draw):
    given = list(statement.given)
    old = given.pop(draw.randrange(len(given)))
    if draw.flag() and old.condition.is_Relational:
        given.append(Given(somewhere(old.condition, statement, draw), old.every))
    return replace(statement, given=tuple(given))


def in_a_declaration(statement, draw):
    old = draw.choice([u for u in names(statement) if u.is_nonnegative])
    weaker = {"integer" if old.is_integer else "real": True}
    if old.is_positive and draw.flag():
        weaker["nonnegative"] = True
    swap = {old: type(old)(old.name, **weaker)}
    given = (Given(g.condition.xreplace(swap), g.every) for g in statement.given)
    lhs, rhs = statement.lhs.xreplace(swap), statement.rhs.xreplace(swap)
    return replace(statement, lhs=lhs, rhs=rhs, given=tuple(given))


def somewhere(tree, statement, draw):
    path, node = draw.choice(list(places(tree)))
    return rebuilt(tree, path, slipped(node, statement, draw))


def slipped(node, statement, draw):
    slips = [lambda: OTHER[type(node)](*node.args)] * 3 * (type(node) in OTHER)
    if isinstance(node, sp.Symbol | sp.IndexedBase):
        alike = [u for u in names(statement) if type(u) is type(node)]
        slips += [lambda: draw.choice([u for u in alike if u.is_integer == node.is_integer])] * 3
    if isinstance(node, Density):
        slips += [
            lambda: Density(node.args[0], node.args[1][1:]),
            lambda: Density(*node.args[::-1]),
        ]
    if isinstance(node, sp.Expr) and not isinstance(node, sp.IndexedBase):
        slips += [
            lambda: node + draw.one(1, -1),
            lambda: node * draw.one(-1, 2, sp.S.Half),
            lambda: node ** draw.one(2, -1),
            lambda: sp.Abs(node),
            lambda: draw.choice([part for part in node.args if isinstance(part, sp.Expr)]),
        ]
    return draw.choice(slips)()


def places(node, path=()):
    yield path, node
    if not isinstance(node, sp.IndexedBase):
        for position, part in enumerate(node.args):
            if position or not isinstance(node, Event):  # its variable must stay a variable
                yield from places(part, (*path, position))


def rebuilt(node, path, new):
    if not path:
        return new
    parts = list(node.args)
    parts[path[0]] = rebuilt(parts[path[0]], path[1:], new)
    return node.func(*parts)


def names(statement):
    nodes = (node for side in (statement.lhs, statement.rhs) for _, node in places(side))
    return list({node: None for node in nodes if isinstance(node, sp.Symbol | sp.IndexedBase)})
