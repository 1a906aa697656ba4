"""What a relation between two sides claims, and whether it can be meant as an identity."""

from __future__ import annotations

from lossproof.checking.verdict import Status
from lossproof.proofreading.context.declarations import is_average
from lossproof.proofreading.context.premises import Premise
from lossproof.proofreading.judging.judge import Judge, Judgement
from lossproof.proofreading.judging.routes import RANKS_ALIKE, WrittenClaim
from lossproof.proofreading.judging.slips import Slip
from lossproof.proofreading.reading.calls import is_density_call, targets_of
from lossproof.proofreading.terms import ZERO, free, kinds, names, parts
from lossproof.readers.syntax import Node

EQUALITIES, DEFINITIONS, INEQUALITIES = "=≔≕≡", "≔≕≡", "<≤>≥≠"
_CONSTANTS = ("const", "const.", "constant", "constants", "cst", "Const")
SMALLEST_IDENTITY = 3  # parts of a side: less than this on its own is a stipulation


def claim_of(left: Node, sign: str, right: Node, head: Node | None) -> WrittenClaim:
    if sign == "=" and all(s.kind == "optimum" and s.text.startswith("arg") for s in (left, right)):
        (over, first), (others, second) = left.args, right.args
        if over == others and left.text[len("argmax") :] == right.text[len("argmax") :]:
            first, second = (
                body if side.text.startswith("argmax") else Node("neg", "", [body])
                for side, body in ((left, first), (right, second))
            )
            return WrittenClaim(first, RANKS_ALIKE, second, over.args)
    bare = [_without_constant(side) for side in (left, right)]
    if sign in EQUALITIES and bare != [left, right]:
        return WrittenClaim(bare[0], "+", bare[1], _varying(head, bare))
    if sign == "∝":
        return WrittenClaim(left, sign, right, _varying(head, [left, right]))
    return WrittenClaim(left, "=" if sign in EQUALITIES else sign, right)


def attempt(judge: Judge, claim: WrittenClaim) -> Judgement:
    if claim.sign == "≈":
        return Judgement(Status.UNKNOWN, "an approximation is not checked")
    if claim.sign in "∝+" and not claim.varying:
        return Judgement(Status.UNKNOWN, "nothing says which letters the constant may depend on")
    is_optimum = (
        claim.left.matches("optimum", "argmax", "argmin") and len(claim.left.args[0].args) == 1
    )
    if claim.sign == "=" and is_optimum and "optimum" not in kinds(claim.right):
        return judge.prove_optimiser(claim.left, claim.right)
    return judge.prove(claim)


def is_convincing(slip: Slip, last_display: int, is_restated: bool) -> bool:
    """An equation on its own may be a condition or a new definition, and many of those are one
    edit away from a triviality: f(x) = f(-x), σ₁ = σ₂, or y = a + b and later y = a - b."""
    written, mended = slip.mended, slip.route.retraced(slip.mended).claim
    earlier = [premise for premise in slip.route.used if premise.position >= 0]
    leaves = [sorted(map(repr, parts([s], "symbol", "function"))) for s in mended.sides[:2]]
    if values := [premise for premise in earlier if _is_about(premise, written.left)]:
        is_recent = any(premise.position >= last_display for premise in earlier)
        # With the same letters, and nothing else put in, it is a variant of the definition.
        return is_restated and is_recent and (len(earlier) > len(values) or leaves[0] != leaves[1])
    operations = [kinds(side) - {"pos", "neg"} for side in mended.sides[:2]]
    is_rearranged = leaves[0] == leaves[1] and operations[0] == operations[1]
    return max(mended.left.size, mended.right.size) > SMALLEST_IDENTITY and not is_rearranged


def _is_about(premise: Premise, name: Node) -> bool:
    values = premise.match(name)
    return values is not None and all(value.kind == "symbol" for value in values.values())


def constrains(claim: WrittenClaim) -> bool:
    """Whether the equation cannot be meant as an identity, as x + y = 1 cannot."""
    left, right = names(claim.left), names(claim.right)
    if (
        claim.left.kind in ("derivative", "integral") or is_average(claim.left)
    ) and claim.right != ZERO:
        return not right <= left
    return left != right


def _without_constant(side: Node) -> Node:
    def is_constant(term: Node) -> bool:
        return (term.args[0] if term.kind in ("pos", "neg") else term).matches(
            "symbol", *_CONSTANTS
        )

    if side.kind != "add" or not any(map(is_constant, side.args)):
        return side
    return side.with_args([term for term in side.args if not is_constant(term)] or [ZERO])


def _varying(head: Node | None, sides: list[Node]) -> tuple[Node, ...]:
    """The letters that the chain's head is a function of."""
    call = next(parts([head], "apply"), None) if head else None
    if call is None:
        return ()
    present = free(call) & frozenset().union(*map(free, sides))
    # A likelihood whose data the sides do not name is a function of what it is given.
    for arguments in targets_of(call) if is_density_call(call) else [call.args[1:]]:
        if letters := [letter for letter in parts(arguments, "symbol") if letter in present]:
            return tuple(dict.fromkeys(letters))
    return ()
