"""A line of a derivation, without what two writings of one statement may differ in."""

from unicodedata import normalize

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational

from lossproof import language
from lossproof.checking.indices import read_in_order
from lossproof.language import matrices
from lossproof.notation.names import name
from lossproof.notation.typeset import typeset

TRANSPARENT = language.Named | matrices.AsMatrix | matrices.Scalar


def lines_of(derivation):
    """Each condition and each claim, with its label and its kind."""
    given = {}
    for changes in read_in_order(derivation.lines.values()).values():
        given |= changes
    for label, line in derivation.lines.items():
        if claim := line.claim:
            yield label, line.kind, (normal(claim.lhs), claim.relation, normal(claim.rhs))
        for each in () if line.claim else given[label]:
            yield label, line.kind, (normal(each.condition), frozenset(map(normal, each.every)))


def atom(head, *args, is_matrix=False):
    """Something that SymPy knows nothing of, and so cannot rewrite."""
    options = {"commutative": False} if is_matrix else {"positive": True}
    return sp.Symbol(normalize("NFC", f"{head}({', '.join(map(str, args))})"), **options)


def facts(thing):
    return [key for key in ("integer", "positive", "nonnegative") if getattr(thing, f"is_{key}")]


def normal(node):
    """Names are unfolded, and arithmetic is multiplied out. All else is kept as it is."""
    is_matrix = isinstance(node, sp.Expr) and bool(matrices.shape_of(node))
    if isinstance(node, TRANSPARENT):
        return normal(node.args[-1])
    if isinstance(node, sp.Symbol | sp.IndexedBase):
        return atom(name(node.name).plain, *facts(node))
    if isinstance(node, sp.Indexed) and all(index.is_Integer for index in node.indices):
        return atom(typeset(node).plain, *facts(node))  # x₀, whether a symbol or an entry
    if isinstance(node, AppliedUndef):
        return atom(name(node.name).plain, *facts(node), *map(normal, node.args))
    if isinstance(node, sp.MatrixSymbol | language.Random):
        rest = node.args[1:] if node.is_Matrix else (node.args[1], *node.indices)
        stem, *measure = node.name.split("∼")
        return atom(name(stem).plain, *measure, *map(normal, rest), is_matrix=is_matrix)
    if isinstance(node, language.Density):
        sides = node.targets, node.conditions
        return atom("p", *(sorted(str(normal(event)) for event in side) for side in sides))
    if isinstance(node, language.Each):
        return atom("each", *map(normal, (*node.events, node.limits)))
    if isinstance(node, sp.FunctionMatrix):
        return atom("column", normal(node.rows), normal(node.lamda.expr), is_matrix=True)
    if isinstance(node, Relational):
        sides = (node.gts, node.lts) if node.rel_op[0] in "<>" else node.args
        return atom(node.rel_op.replace("<", ">"), *map(normal, sides))
    if isinstance(node, sp.Derivative):
        variables = [v for v, times in node.args[1:] for _ in range(times)]
        found = normal(node.args[0])
        for variable in variables:
            found = atom("∂", found, normal(variable), is_matrix=True)
        return found
    if isinstance(node, sp.Sum | sp.Product | sp.Integral):
        found = normal(node.args[0])
        for limits in node.args[1:]:
            found = atom(type(node).__name__, found, normal(limits))
        return found
    if node.is_Atom and not isinstance(node, sp.Indexed):
        return node
    args = list(map(normal, node.args))
    if node.is_Add:
        return sp.Add(*args)
    if node.is_Mul:
        product = sp.expand(sp.Mul(*args))
        return product if is_matrix or product.is_commutative else scalars(product)
    if isinstance(node, sp.Pow | sp.MatPow):
        return atom("power", *args, is_matrix=True) if is_matrix else power(*args)
    if isinstance(node, sp.And | sp.Max | sp.Min):
        args.sort(key=str)
    return atom(type(node).__name__, *args, is_matrix=is_matrix)


def power(base, exponent):
    """Of each factor apart. Only a whole power may move a sign out of a sum."""
    if not exponent.is_Integer:
        return (atom("sum", base) if base.is_Add else base) ** exponent
    factors = sp.Mul.make_args(sp.factor(base))
    pairs = (factor.as_base_exp() for factor in factors)
    return sp.Mul(*(closed(part) ** (times * exponent) for part, times in pairs))


def closed(part):
    if not part.is_Add:
        return part
    first = min(part, -part, key=str)
    return atom("sum", first) * (1 if first == part else -1)


def scalars(total):
    """A product of matrices that is 1 × 1 is a number."""
    terms = (term.args_cnc() for term in sp.Add.make_args(total))
    return sp.Add(*(sp.Mul(*numbers) * atom("scalar", *rest) for numbers, rest in terms))
