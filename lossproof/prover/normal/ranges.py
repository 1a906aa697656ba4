"""What sums and products share: tidy ends and terms, a standard index, a standard nesting."""

from __future__ import annotations

from itertools import permutations

from lossproof.kernel.limits import spend
from lossproof.kernel.logic import Fact
from lossproof.kernel.rules import Range, nest
from lossproof.kernel.terms import NEG, NONNEG, POS, Atom, Term, bind, multiply, substitute, unbind
from lossproof.prover.context import Scope
from lossproof.prover.facts import congruence, infer, informative, same, signs, value
from lossproof.prover.normal import equations
from lossproof.prover.polynomials import (
    NIL,
    SUBSCRIPTED,
    inside,
    integer_part,
    is_closed,
    linear_in,
    term_of,
)

MAX_UNROLLED = 64
MAX_NESTED = 5


def tidy_ends(scope: Scope, head: str, span: Range, body: Term) -> Fact | None:
    index, low, high = span
    forms = [scope.form(end) for end in (low, high)]
    forms = [fact if value(fact).integer else same(fact.claim.left) for fact in forms]
    if any(fact.claim.gap for fact in forms):
        return congruence(lambda first, last: bind(head, index, first, last, body), *forms)
    count = (high - low + 1).number
    if count is not None and 0 <= count <= MAX_UNROLLED:
        spend(int(count) * len(body.parts))
        return infer("unroll", (head, span, body))
    return None


def terms_scope(scope: Scope, head: str, span: Range) -> tuple[Scope, bool]:
    """Where a range's terms are reasoned about, and whether that uses the range."""
    bounded = head == "prod" or scope.has(span[2] - span[1] + 1, NONNEG)
    return (scope.over(span) if bounded else scope.assume((), span[:1])), bounded


def termwise(scope: Scope, head: str, span: Range, equation: Fact) -> Fact:
    sides = equation.claim.left, value(equation)
    if terms_scope(scope, head, span)[1]:
        return scope.by("termwise", head, span, *sides, using=[equation])
    return infer("termwise_anywhere", (span, *sides), [equation])


def tidy_terms(scope: Scope, head: str, span: Range, body: Term) -> Fact | None:
    equation = terms_scope(scope, head, span)[0].form(body)
    return termwise(scope, head, span, equation) if equation.claim.gap else None


def standard_index(head: str, span: Range, body: Term) -> Fact | None:
    """Shift or reflect the index, so that the first array is read at plain i."""
    index = span[0]
    places = []
    for atom in inside(body):
        if index in atom.free and atom.head in (*SUBSCRIPTED, "inv", "log", "abs", "prod"):
            entry = atom.head in SUBSCRIPTED
            for at, u in enumerate(atom.args[1:] if entry else atom.args[:1]):
                line = linear_in(u, index)
                if (
                    line
                    and line[0] in (1, -1)
                    and is_closed(shift := integer_part(line[1] * -line[0]))
                ):
                    reflect = line[0] < 0 and entry
                    name = (atom.head != "unit", atom.args[0].key, at) if entry else (2, 0, 0)
                    places.append(
                        (
                            name,
                            shift,
                            reflect
                            or (not entry and shift.number is None and _reflects(span, shift)),
                        )
                    )
    if not places:
        return None
    first = min(name for name, _, _ in places)
    moves = list(
        dict.fromkeys((shift, reflect) for name, shift, reflect in places if name == first)
    )

    def rank(move: tuple[Term, bool]) -> tuple[int, bool]:
        shift, reflect = move
        moved = substitute(body, {index: shift - index.term if reflect else shift + index.term})
        return moved.key, move != (NIL, False)

    best = min(moves, key=rank) if len(moves) > 1 else moves[0]
    return None if best == (NIL, False) else infer("reindex", (head, span, body, *best))


def _reflects(span: Range, shift: Term) -> bool:
    """1/(N + 1 - i) over 1..N is counted from the other end."""
    return (span[2] - shift).number is not None


def flatten(scope: Scope, atom: Atom) -> tuple[list[Range], Term]:
    """Write nested sums, or nested products, with every range in front."""
    span, body = scope.open(atom)
    spans = [span]
    while len(body.parts) == 1 and len(spans) < MAX_NESTED:
        ((monomial, c),) = body.parts.items()
        indices = {index for index, _, _ in spans}
        inner = [
            (a, n)
            for a, n in monomial
            if a.head == atom.head and indices.isdisjoint(a.args[0].free | a.args[1].free)
        ]
        if not inner or (atom.head == "prod" and not body.atom):
            break
        chosen = inner[0][0]
        index, low, high, more = unbind(chosen, scope.taken | atom.free | indices)
        spans.append((index, low, high))
        kept = (term_of([(a, n - (a is chosen))]) for a, n in monomial if (a, n) != (chosen, 1))
        body = multiply([*kept, more]) * c
    return spans, body


def reordered(head: str, spans: list[Range], body: Term, order: tuple[int, ...]) -> Fact:
    return infer("reorder", (head, tuple(spans), body, order))


def standard_nesting(scope: Scope, atom: Atom) -> Fact | None:
    """Choose the outermost range: one that lets an inner sum simplify, or else a fixed one."""
    spans, body = flatten(scope, atom)
    if len(spans) == 1 or nest(atom.head, spans, body) != atom.term:
        return None
    inverted = {a for u in body.atoms if u.head == "inv" for a in u.args[0].atoms}
    for at in range(1, len(spans)) if atom.head == "sum" and (inverted or scope.rules) else ():
        # The present innermost order has had its chance, so only a new one can help.
        for last in (0, at) if at == 1 else (at,):
            inner = [a for a in bind("sum", *spans[last], body).atoms if a.head == "sum"]
            useful = any(
                (a in inverted and a not in body.atoms) or equations.rules_for(scope, a)
                for a in inner
            )
            order = (*(k for k in range(len(spans)) if k != last), last)
            if useful and (step := reordered("sum", spans, body, order)).claim.gap:
                return step
    orders = list(permutations(range(len(spans))))
    spend(len(orders) * len(spans) * 4)
    keys = {order: nest(atom.head, [spans[k] for k in order], body).key for order in orders}
    best = min(orders, key=lambda order: (keys[order], order))
    return reordered(atom.head, spans, body, best) if best[0] else None


def sign_over(
    scope: Scope, head: str, span: tuple, body: Term, wanted: int, effort: int
) -> Fact | None:
    each = scope.over(span).sign(body, wanted, effort)
    if not informative(each):
        return None
    if head == "prod":
        return infer("prod_sign", (span, each.claim), [each])
    count = scope.sign(span[2] - span[1] + 1, POS)
    if signs(count) & NEG:
        count = scope.sign(count.claim.gap, NONNEG)
    if signs(count) & NEG:
        return None
    return infer("sum_sign", (span, each.claim, signs(count) | POS), [count, each])
