"""Which links of a chain define, which stipulate and which claim something, and from what."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from lossproof.checking.verdict import Status
from lossproof.proofreading.context import prose
from lossproof.proofreading.context.contents import MeantChain, Passage
from lossproof.proofreading.context.declarations import is_average
from lossproof.proofreading.context.in_force import Context, bounds_in
from lossproof.proofreading.context.premises import is_name
from lossproof.proofreading.context.succession import display_above, row_above
from lossproof.proofreading.judging.claims import (
    DEFINITIONS,
    attempt,
    constrains,
    is_convincing,
)
from lossproof.proofreading.judging.closing import closed
from lossproof.proofreading.judging.judge import Judge, Judgement
from lossproof.proofreading.judging.routes import WrittenClaim
from lossproof.proofreading.judging.slips import unsigned
from lossproof.proofreading.reading.calls import is_density_call
from lossproof.proofreading.terms import free, kinds, name_of, names, parts
from lossproof.readers.directives import places
from lossproof.readers.formulas import Formula, Span
from lossproof.readers.layout import references
from lossproof.readers.syntax import Node


class LinkJudge:
    def __init__(
        self, context: Context, passage: Passage, chain: MeantChain, previous: LinkJudge | None
    ) -> None:
        self.context, self.passage, self.chain, self.previous = context, passage, chain, previous
        self.links, self.sides = chain.written.links, chain.sides
        self.head = self.sides[0] if isinstance(self.sides[0], Node) else None
        self.marks = [passage.marks.get(place) for place in places(chain.written)]
        self.holds = True  # whether the head is known to equal the latest side
        self.is_equation = True
        self.doubtful: set[int] = set()  # the sides that an unknown step leads to
        self.faulty: set[int] = set()  # the sides in which a slip was found

    def judge(self, at: int) -> Judge:
        context, before = self.context, self.passage.formula.before
        cited = [*self.links[at].cites, *(references(before[-300:]) if at == 0 else ())]
        explained = [
            p for p in context.explanations(self.passage, self.chain) if p.old != self.head
        ]
        premises = explained + context.in_force(self.head, self.passage.position, at == 0, cited)
        return Judge(
            premises, cited, context.conditions_at(self.passage, self.chain), context.known
        )

    def recent(self) -> list[Formula]:
        """From the last display to this formula."""
        passages = self.context.contents.passages
        return [p.formula for p in passages[self.context.last_display : self.passage.position + 1]]

    def is_excused(self) -> bool:
        recent, is_modular = self.recent(), "modular" in self.context.contents.usage.topics
        return is_modular or prose.denies(recent[-1]) or prose.gives_special_grounds(recent)

    def spans(self, at: int) -> list[Span]:
        """Of the two sides: the later one first, unless the earlier one is in doubt."""
        spans = [side.span for side in self.chain.written.sides[at : at + 2]]
        return spans if at in self.doubtful else spans[::-1]

    def bound(self, claim: WrittenClaim) -> Judgement:
        relation = Node("relation", claim.sign, (claim.left, claim.right))
        if not self.passage.is_conclusion:
            self.context.add_condition(self.passage, self.chain, relation)
        return Judgement(Status.ASSUMED, "a condition")

    def later_link(self, at: int, claim: WrittenClaim) -> Judgement:
        if bounds_in(self.chain):
            return self.bound(claim)
        if (
            self.links[at].sign in DEFINITIONS
            and claim.right.kind in ("symbol", "apply")
            and not self.context.has_value(claim.right)
        ):
            self.context.add(self.passage, self.chain, claim.right, claim.left, True)
            return Judgement(Status.DEFINITION)
        judge = self.judge(at)
        result = attempt(judge, claim)
        if result.status is Status.PROVED or result.is_plausible or not result.tried:
            return result
        if at in self.faulty:
            return Judgement(Status.UNKNOWN, "it starts from a row that has a slip")
        if (is_excused := self.is_excused()) and len(self.links) < 3:
            return result
        slipped = judge.look_for_slip(claim, result, self.spans(at))
        if is_excused and slipped.edit and slipped.edit.what == "power":
            return result  # H² is H, for a projection
        result = slipped
        if result.slip and result.slip.mended.right != claim.right:
            self.faulty.add(at + 1)
        if result.slip:
            return result
        return self.bypass(at, judge, claim, result) or closed(judge, result, self.context.guesses)

    def bypass(
        self, at: int, judge: Judge, claim: WrittenClaim, failed: Judgement
    ) -> Judgement | None:
        """The row is wrong if the chain closes without it, and it brings in nothing new."""
        following = self.sides[at + 2] if at + 1 < len(self.links) else None
        if claim.sign != "=" or not isinstance(following, Node) or self.links[at + 1].sign != "=":
            return None
        if not names(claim.right) <= names(claim.left) | names(following):
            return None
        shorter = judge.prove(replace(claim, right=following))
        if shorter.status is not Status.PROVED or not shorter.route:
            return None
        reason = "the step is false, and the chain is right without this row"
        if refuted := judge.refute(shorter.route.retraced(claim), reason):
            self.faulty.add(at + 1)
        return refuted

    def first_link(self, claim: WrittenClaim) -> Judgement:
        context, formula, written = self.context, self.passage.formula, self.chain.written
        if bounds_in(self.chain):
            return self.bound(claim)
        named = is_name(claim.left)
        is_fresh = named and not context.has_value(claim.left)
        if self.links[0].sign in DEFINITIONS[:2] and (named or is_name(claim.right)):
            return Judgement(Status.DEFINITION)
        if named and not formula.display and not kinds(claim.left) & {"derivative"}:
            return Judgement(Status.DEFINITION)
        earlier = self.earlier_equation(claim)
        if earlier and self.previous and self.previous.passage is not self.passage:
            if found := self.solution(claim, earlier):
                return found
            earlier = None
        if (
            is_fresh
            and claim.left.kind == "symbol"
            and not earlier
            and claim.left not in free(claim.right)
        ):
            return Judgement(Status.DEFINITION)
        judge = self.judge(0)
        result = attempt(judge, claim)
        if not result.tried and result.status is not Status.PROVED and not named:
            return result
        if result.status is Status.PROVED:
            assert result.route
            if (
                len(result.route.used) == 1
                and result.route.claim.left == result.route.claim.right
                and result.route.used[0].old == claim.left
            ):
                return Judgement(Status.ASSUMED, f"it repeats {result.route.used[0].origin}")
            return result
        if earlier:
            found = self.successive(judge, claim, result, earlier)
            if found.status is not Status.DEFINITION or claim.left.kind != "derivative":
                return found
        is_stipulated = (
            prose.stipulates(formula)
            or not written.starts_row
            or context.is_local(self.passage, self.chain)
        )
        unfolded = [route for route in result.tried if route.claim.left != claim.left]
        has_meaning = any(map(_is_probabilistic, parts([claim.left], "apply", "expect")))
        if not is_stipulated and not self.is_excused() and (unfolded or has_meaning or not named):
            slipped = judge.look_for_slip(claim, result, self.spans(0))
            is_restated = prose.restates(self.recent())
            if slipped.slip and is_convincing(slipped.slip, context.last_display, is_restated):
                if slipped.slip.mended.right != claim.right:
                    self.faulty.add(1)
                return slipped
        if named and claim.sign in "=∝+":
            if not unfolded and name_of(claim.left) not in names(claim.right):
                return Judgement(Status.DEFINITION)
            if not unfolded:
                return Judgement(Status.ASSUMED, "it is stated, and is no identity")
            # In the letters of what the name stood for, it is a claim and no new definition.
            is_slope = claim.left.kind == "derivative"
            if not is_stipulated and any(
                not r.unmatched or (is_slope and names(r.claim.right) <= names(r.claim.left))
                for r in unfolded
            ):
                return result
            return Judgement(Status.ASSUMED, "it was not derived from what the name stood for")
        if is_stipulated or constrains(claim):
            return Judgement(Status.ASSUMED, "it is stated, and is no identity")
        return closed(judge, result, context.guesses)

    def earlier_equation(self, claim: WrittenClaim) -> tuple[Node, Node] | None:
        above, own = self.previous, (claim.left, claim.right)
        if not above or claim.sign != "=":
            return None
        if above.passage is self.passage:
            return row_above(above.chain, self.chain, own)
        is_goal = above.passage.is_conclusion
        return None if is_goal else display_above(above.chain, self.recent(), own)

    def solution(self, claim: WrittenClaim, earlier: tuple[Node, Node]) -> Judgement | None:
        """A verdict, if the last display gives one. If not, this one is taken on its own."""
        assert self.previous
        judge = self.judge(0)
        others = [p for p in judge.premises if p.position != self.previous.passage.position]
        judge, conditional = replace(judge, premises=others), replace(claim, given=earlier)
        result = judge.prove(conditional)
        if result.status is Status.PROVED:
            return replace(result, follows_on="the display above") if self.previous.holds else None
        if self.previous.faulty or self.is_excused():
            return None
        result = judge.look_for_slip(conditional, result, self.spans(0))
        if result.status is not Status.REFUTED or _repeats(result, earlier):
            return None
        self.faulty.add(1)
        return replace(result, follows_on="the display above")

    def successive(
        self, judge: Judge, claim: WrittenClaim, alone: Judgement, earlier: tuple[Node, Node]
    ) -> Judgement:
        conditional = replace(claim, given=earlier)
        others = [p for p in judge.premises if p.position != self.passage.position]
        judge = replace(judge, premises=others)
        result = self.from_row_above(judge, conditional, alone)
        return replace(result, follows_on="the row above") if result is not alone else alone

    def from_row_above(
        self, judge: Judge, conditional: WrittenClaim, alone: Judgement
    ) -> Judgement:
        assert self.previous
        claim, earlier = conditional, conditional.given
        result = judge.prove(conditional)
        if result.status is Status.PROVED and not self.previous.holds:
            return Judgement(Status.UNKNOWN, "it follows from the row above, which is not proved")
        if result.status is Status.PROVED or result.is_plausible:
            return result
        if alone.is_plausible or self.previous.faulty:
            return alone
        result = judge.look_for_slip(conditional, result, self.spans(0))
        if result.slip and not _repeats(result, earlier):
            self.faulty.add(1)
            return result
        if is_name(claim.left) and not self.chain.written.lead and is_name(earlier[0]):
            return Judgement(Status.DEFINITION)
        return alone


def _repeats(slipped: Judgement, earlier: Sequence[Node]) -> bool:
    """Whether the mended equation is the earlier one again, which nobody would have written."""
    assert slipped.slip
    return {*map(unsigned, slipped.slip.mended.sides[:2])} == {*map(unsigned, earlier)}


def _is_probabilistic(node: Node) -> bool:
    return is_density_call(node) or is_average(node)
