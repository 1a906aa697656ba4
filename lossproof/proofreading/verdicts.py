"""Goes through a document, and gives each of its steps a finding."""

from __future__ import annotations

import sys
from collections.abc import Iterator

from lossproof.checking.verdict import Status
from lossproof.proofreading.context import prose
from lossproof.proofreading.context.contents import Contents, Meaning
from lossproof.proofreading.context.in_force import Context
from lossproof.proofreading.context.laws import densities, moments
from lossproof.proofreading.findings import SKIPPED, UNREAD, Correction, Excerpt, Finding
from lossproof.proofreading.judging.claims import (
    EQUALITIES,
    INEQUALITIES,
    claim_of,
)
from lossproof.proofreading.judging.judge import Judgement, reading_of
from lossproof.proofreading.judging.mass import wrong_mass
from lossproof.proofreading.judging.routes import WrittenClaim
from lossproof.proofreading.links import LinkJudge
from lossproof.proofreading.modelling.lowering import MADE_UP
from lossproof.proofreading.reading.membership import Membership, membership
from lossproof.readers.directives import DEFINE, SKIP
from lossproof.readers.formulas import Mark, Span, Unreadable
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


def _one_line(span: Span) -> str:
    return " ".join(span.text[:2000].split())


class _ChainReview(LinkJudge):
    """Takes a chain link by link, and keeps what later steps may use."""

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
                if sign in INEQUALITIES:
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
