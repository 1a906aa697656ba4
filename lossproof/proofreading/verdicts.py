"""Goes through a document: which relations define, which stipulate and which claim something."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from dataclasses import replace

from lossproof.checking.verdict import Status
from lossproof.proofreading.context import prose
from lossproof.proofreading.context.contents import Contents, Meaning, MeantChain, Passage
from lossproof.proofreading.context.declarations import is_average
from lossproof.proofreading.context.in_force import Context, bounds_in
from lossproof.proofreading.context.laws import densities, moments
from lossproof.proofreading.context.premises import is_name
from lossproof.proofreading.context.succession import display_above, row_above
from lossproof.proofreading.findings import SKIPPED, UNREAD, Correction, Excerpt, Finding
from lossproof.proofreading.judging.claims import (
    DEFINITIONS,
    EQUALITIES,
    INEQUALITIES,
    attempt,
    claim_of,
    constrains,
    is_convincing,
)
from lossproof.proofreading.judging.closing import closed
from lossproof.proofreading.judging.judge import Judge, Judgement, reading_of
from lossproof.proofreading.judging.mass import wrong_mass
from lossproof.proofreading.judging.routes import WrittenClaim
from lossproof.proofreading.judging.slips import unsigned
from lossproof.proofreading.modelling.lowering import MADE_UP
from lossproof.proofreading.reading.calls import is_density_call
from lossproof.proofreading.reading.membership import Membership, membership
from lossproof.proofreading.terms import free, kinds, name_of, names, parts
from lossproof.readers.directives import DEFINE, SKIP, places
from lossproof.readers.formulas import Formula, Mark, Span, Unreadable
from lossproof.readers.layout import references
from lossproof.readers.syntax import Node

STEP_SIGNS = EQUALITIES + INEQUALITIES + "≈∝"
BUG = "lossproof failed on this step, which is a bug. Please report it"
LEGEND = "\nMeans and integrals are over finitely many points here, and # counts them."
MAX_BUG_TEXT = 300


def findings_in(contents: Contents) -> Iterator[Finding]:
    """Every step of every display, and of inline formulas those that claim something."""
    context, last = Context(contents), None
    for passage in contents.passages:
        if passage.fault:
            if (mark := passage.marks.get(passage.formula.span)) and mark.verb == SKIP:
                yield _skipped(passage.formula.span, passage.formula.span, mark)
            elif passage.formula.display or passage.formula.marks:
                yield _unread(passage.fault.span, passage.fault.span, passage.fault)
            continue
        if prose.introduces(passage.formula):
            for name in (chain.sides[0] for chain in passage.chains if not chain.written.links):
                context.forget(name)
        previous = last if passage.formula.display else None
        for chain in passage.chains:
            previous = _ChainReview(context, passage, chain, previous)
            if passage.formula.display and (chain.written.starts_row or "⇒" in chain.written.lead):
                last = previous
            for at, finding in previous.findings():
                is_claim = finding.status in ("proved", "refuted") or (
                    at and finding.status == "unknown"
                )
                if passage.formula.display or is_claim:
                    yield finding
        if passage.formula.display:
            context.last_display = passage.position


def _unread(sign: Span, whole: Span, fault: Unreadable) -> Finding:
    return Finding(
        Excerpt.of(sign), _one_line(whole), UNREAD, fault.cause, cause=Excerpt.of(fault.span)
    )


def _skipped(sign: Span, whole: Span, mark: Mark) -> Finding:
    return Finding(Excerpt.of(sign), _one_line(whole), SKIPPED, mark.reason)


def _is_probabilistic(node: Node) -> bool:
    return is_density_call(node) or is_average(node)


def _one_line(span: Span) -> str:
    return " ".join(span.text[:2000].split())


class _ChainReview:
    def __init__(
        self, context: Context, passage: Passage, chain: MeantChain, previous: _ChainReview | None
    ) -> None:
        self.context, self.passage, self.chain, self.previous = context, passage, chain, previous
        self.links, self.sides = chain.written.links, chain.sides
        self.head = self.sides[0] if isinstance(self.sides[0], Node) else None
        self.marks = [passage.marks.get(place) for place in places(chain.written)]
        self.holds = True  # whether the head is known to equal the latest side
        self.is_equation = True
        self.doubtful: set[int] = set()  # the sides that an unknown step leads to
        self.faulty: set[int] = set()  # the sides in which a slip was found

    def findings(self) -> Iterator[tuple[int, Finding]]:
        for at, link in enumerate(self.links):
            self.is_equation &= link.sign in EQUALITIES
            if (
                link.sign == "∼"
                and at == 0
                and self.head
                and isinstance(law := self.sides[1], Node)
            ):
                self.add_law(self.head, law)
            if link.sign == "∈":
                self.add_bounds(*self.sides[at : at + 2])
            if link.sign not in STEP_SIGNS:
                continue
            left, right = self.sides[at : at + 2]
            whole = self.chain.written.sides[at].span.through(self.chain.written.sides[at + 1].span)
            if (mark := self.marks[at]) and mark.verb == SKIP:
                self.holds = self.is_equation = False
                yield at, _skipped(link.span, whole, mark)
                continue
            if not isinstance(left, Node) or not isinstance(right, Node):
                fault = right if isinstance(right, Unreadable) else left
                assert isinstance(fault, Unreadable)
                self.holds = False
                yield at, _unread(link.span, whole, fault)
                continue
            claim = claim_of(left, link.sign, right, self.head)
            judgement = self.guarded(at, claim)
            self.holds &= judgement.status.holds
            self.record(at, claim, right, judgement)
            yield at, _finding(link.span, whole, claim, judgement)

    def guarded(self, at: int, claim: WrittenClaim) -> Judgement:
        """A fault of ours at one step must not cost the author the rest of the document."""
        if stated := self.stated(at, claim):
            return stated
        try:
            is_first = at == 0 and not self.chain.continues
            found = self.first_link(claim) if is_first else self.later_link(at, claim)
            if found.status in (Status.DEFINITION, Status.ASSUMED) and claim.left.kind == "apply":
                span = self.chain.written.sides[at + 1].span
                found = wrong_mass(self.judge(at), claim, self.recent(), span) or found
            return self.unless_misread(claim, found)
        except Exception as error:
            if sys.flags.dev_mode:
                raise
            return Judgement(Status.UNKNOWN, f"{BUG}: {error!r}"[:MAX_BUG_TEXT])

    def unless_misread(self, claim: WrittenClaim, found: Judgement) -> Judgement:
        if found.status not in (Status.PROVED, Status.REFUTED):
            return found
        misgivings, sides = (
            self.context.misgivings,
            (found.route.claim if found.route else claim).sides,
        )
        cause = misgivings.about(self.passage.position, sides, claim.varying)
        if found.status is Status.REFUTED and prose.is_loose(self.passage.formula):
            cause = "its sides differ, and the text says that they may"
        if cause := cause or misgivings.about_laws(claim.sides):
            return Judgement(Status.UNKNOWN, cause, is_plausible=True)
        return found

    def stated(self, at: int, claim: WrittenClaim) -> Judgement | None:
        """What a `lossproof:` comment states, or marks as assumed or as a definition."""
        mark = None if self.chain.written.lead.endswith("⇒") else self.marks[at]
        if not mark and not self.passage.formula.is_comment:
            return None
        if claim.sign in INEQUALITIES:
            return self.bound(claim)
        status = Status.DEFINITION if mark and mark.verb == DEFINE else Status.ASSUMED
        return Judgement(status, mark.reason if mark else "")

    def add_law(self, subject: Node, law: Node) -> None:
        context = self.context
        written = densities(subject, law, context.contents.claims, context.known)
        for name, value in (*moments(subject, law), *written):
            context.add(self.passage, self.chain, name, value, True)

    def add_bounds(self, member: Meaning, space: Meaning) -> None:
        if isinstance(member, Node) and isinstance(space, Node):
            said = membership(member, space) or Membership()
            for left, sign, right in (*said.bounds, *said.sign_of(member)):
                self.bound(WrittenClaim(left, sign, right))

    def record(self, at: int, claim: WrittenClaim, right: Node, judgement: Judgement) -> None:
        if judgement.status is Status.REFUTED:
            self.is_equation = False
        elif judgement.status is Status.UNKNOWN and not judgement.is_plausible:
            self.doubtful.add(at + 1)
        is_end = at == len(self.links) - 1
        if (
            self.head
            and self.is_equation
            and claim.sign == "="
            and (at == 0 or is_end or self.holds)
        ):
            is_stated = judgement.status is Status.ASSUMED
            if judgement.status is Status.DEFINITION:
                self.context.forget(self.head, keep=right)
            self.context.add(self.passage, self.chain, self.head, right, self.holds, is_stated)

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
        if self.is_excused() and len(self.links) < 3:
            return result
        result = judge.look_for_slip(claim, result, self.spans(at))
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
        closed = judge.prove(replace(claim, right=following))
        if closed.status is not Status.PROVED or not closed.route:
            return None
        reason = "the step is false, and the chain is right without this row"
        if refuted := judge.refute(closed.route.retraced(claim), reason):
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
        return display_above(above.chain, self.recent(), own)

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
        if result.status is not Status.REFUTED:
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
        mended = result.slip and {*map(unsigned, result.slip.mended.sides[:2])}
        if mended and mended != {*map(unsigned, earlier)}:
            self.faulty.add(1)
            return result
        if is_name(claim.left) and not self.chain.written.lead and is_name(earlier[0]):
            return Judgement(Status.DEFINITION)
        return alone


def _finding(sign: Span, whole: Span, claim: WrittenClaim, judgement: Judgement) -> Finding:
    edit, route = judgement.edit, judgement.route
    reason, found = judgement.reason, judgement.counterexample
    legend = LEGEND if found and any(name.startswith(MADE_UP) for name in found.values) else ""
    return Finding(
        Excerpt.of(sign),
        _one_line(whole),
        str(judgement.status),
        f"{reason}\n{found.text}{legend}" if found else reason,
        reading_of(claim, route),
        judgement.uses,
        judgement.verdict.granted if judgement.verdict is not None else (),
        found.as_json() if found else None,
        edit and Correction(edit.what, Excerpt.of(edit.span), edit.span.text, edit.written),
    )
