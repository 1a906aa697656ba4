"""Decides one claim: proved, refuted with evidence of a slip, or unknown with what is missing."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from sympy import Eq

from lossproof.checking.verdict import Status, Verdict
from lossproof.notation.text import show as show_sympy
from lossproof.proofreading.context.declarations import Declarations
from lossproof.proofreading.context.premises import Premise
from lossproof.proofreading.judging.edits import Edit
from lossproof.proofreading.judging.proving import missing_signs, prove_route
from lossproof.proofreading.judging.routes import (
    OPTIMISED_BY,
    RANKS_ALIKE,
    Route,
    WrittenClaim,
    routes,
)
from lossproof.proofreading.judging.slips import (
    Slip,
    counterexample_to,
    find_slip,
    is_false_however_read,
)
from lossproof.proofreading.judging.transfer import granted, reservations
from lossproof.proofreading.modelling.lowering import MADE_UP
from lossproof.proofreading.modelling.measures import STAND_IN
from lossproof.proofreading.modelling.models import has_limits
from lossproof.proofreading.modelling.screening import FloatWorld
from lossproof.proofreading.modelling.shapes import Misfit
from lossproof.proofreading.printing import show
from lossproof.proofreading.terms import kinds, names, parts, reading
from lossproof.readers.formulas import Span
from lossproof.readers.syntax import Node
from lossproof.refuter import Counterexample

MAX_FAILED_PROOFS = 2
MAX_CONSTRAINTS = 2
NOT_FOUND = "it does not follow from the formulas alone, and no one small edit would make it"


@dataclass
class Judgement:
    status: Status
    reason: str = ""
    route: Route | None = None
    verdict: Verdict | None = None
    counterexample: Counterexample | None = None
    slip: Slip | None = None
    tried: list[Route] = field(default_factory=list)
    is_plausible: bool = False  # true in numbers, on some reading
    follows_on: str = ""  # where the equation is from which it was to follow

    @property
    def edit(self) -> Edit | None:
        return self.slip and self.slip.edit

    @property
    def uses(self) -> tuple[str, ...]:
        found = [premise.origin for premise in self.route.used] if self.route else []
        if self.follows_on and self.route:
            found.append(self.follows_on)
        if self.verdict is not None:
            bounds = (g for g in self.verdict.uses if not isinstance(g.condition, Eq))
            declared = (text for text in self.verdict.declarations if not text.startswith(MADE_UP))
            signs = ("positive densities" if "[" in text else text for text in declared)
            found += [*map(show_sympy, bounds), *signs]
        return tuple(dict.fromkeys(found))


@dataclass(frozen=True)
class Judge:
    """What is in force at one step."""

    premises: Sequence[Premise]
    cited: Sequence[str]
    conditions: Sequence[Node]
    known: Declarations

    def prove(self, claim: WrittenClaim) -> Judgement:
        """Proved or unknown."""
        result, failures = Judgement(Status.UNKNOWN, NOT_FOUND), 0
        for route in self._routes(claim):
            result.tried.append(route)
            if isinstance(result.tried[0].worlds[0], Misfit) and not route.used:
                result.reason = _doubt(route) or str(route.worlds[0])
                return result  # putting equations in could only hide that the shapes do not fit
            if not all(route.looks_true):
                if not result.is_plausible and (doubt := _doubt(route)):
                    result.reason, result.is_plausible = doubt, True
                continue
            if failures >= MAX_FAILED_PROOFS + route.keeps_integrals:
                continue
            verdict = prove_route(route, self.conditions)
            if verdict.status is Status.PROVED:
                return _concluded(route, verdict)
            if not failures:
                result.reason, result.is_plausible = self._lacking(route, verdict), True
            failures += 1
        if result.is_plausible:
            return result
        first = result.tried[0].worlds[0]
        if isinstance(first, FloatWorld) and first.model.misfit:
            result.reason = first.model.misfit
        return self._under_constraints(result) or result

    def decide(self, route: Route) -> Judgement:
        """For a route that was found elsewhere. If it is proved, the result has the route."""
        verdict = prove_route(route, self.conditions)
        if verdict.status is not Status.PROVED:
            return Judgement(Status.UNKNOWN, verdict.reason)
        return _concluded(route, verdict)

    def _routes(self, claim: WrittenClaim) -> Iterator[Route]:
        """Last come integrals and series as what they are, where their terms did not agree."""
        tried = []
        for route in routes(claim, self.premises, self.cited, self.known):
            tried.append(route)
            yield route
        best = min(tried, key=lambda route: route.unmatched)
        for route in [tried[0], best][: 1 + (best is not tried[0])]:
            if has_limits(route.claim.sides):
                yield replace(route, keeps_integrals=True)

    def prove_optimiser(self, optimum: Node, value: Node) -> Judgement:
        """That `value` is the one point at which the objective is best."""
        (variable,), objective = optimum.args[0].args, optimum.args[1]
        body = objective if optimum.text == "argmax" else Node("neg", "", [objective])
        claim = WrittenClaim(body, OPTIMISED_BY, body, (variable,), (variable, value))
        found = list(routes(claim, self.premises, self.cited, self.known))
        route = found[-1] if "apply" in kinds(body) else found[0]
        try:
            verdict = prove_route(route, self.conditions)
        except Misfit as misfit:
            return Judgement(Status.UNKNOWN, str(misfit))
        if verdict.status is Status.PROVED:
            return _concluded(route, verdict)
        return Judgement(
            Status.UNKNOWN, f"it was not shown to be the one optimiser: {verdict.reason}"
        )

    def _under_constraints(self, result: Judgement) -> Judgement | None:
        """Stated equations such as Σ y_j = 1, where nothing in the step has their form."""
        for route in (result.tried[0], min(result.tried, key=lambda route: route.unmatched)):
            present = frozenset().union(*map(names, route.claim.sides))
            stated = [
                premise
                for premise in self.premises
                if premise.is_constraint and premise not in route.used
                if names(premise.old) | names(premise.new) <= present
            ][:MAX_CONSTRAINTS]
            if not stated:
                continue
            constrained = route.under(stated)
            is_open = None in constrained.worlds  # no numbers were found that meet them
            if not is_open and not all(constrained.looks_true):
                return None
            result.is_plausible = True
            result.reason = f"it may rest on {stated[0].origin}, but no proof was found"
            if is_open and any(parts(constrained.claim.sides, "opaque")):
                return None  # with no numbers to go by, such a search is long and seldom succeeds
            return found if (found := self.decide(constrained)).route else None
        return None

    def _lacking(self, route: Route, verdict: Verdict) -> str:
        if verdict.counterexample and (signs := missing_signs(route, self.conditions)):
            needed = " and ".join(map(show_sympy, signs))
            return f"it holds if {needed}, which no formula or `lossproof:` comment says"
        if verdict.status is Status.REFUTED:
            return "it holds for some values and not for others, so it may need a condition"
        return f"no proof was found: {verdict.reason}"

    def look_for_slip(
        self, claim: WrittenClaim, failed: Judgement, spans: Sequence[Span]
    ) -> Judgement:
        if failed.is_plausible or claim.sign not in "=∝+":
            return failed
        slip = find_slip(claim, spans, failed.tried, self.conditions)
        return self.slipped(slip) if slip else failed

    def slipped(self, slip: Slip) -> Judgement:
        if slip.counterexample is None:
            reason = "it may be a slip, though no counterexample could be certified"
            return Judgement(Status.UNKNOWN, reason, slip.route, slip=slip, is_plausible=True)
        reason = f"the step is false, and true with another {slip.edit.what}"
        return Judgement(Status.REFUTED, reason, slip.route, None, slip.counterexample, slip)

    def refute(self, route: Route, reason: str) -> Judgement | None:
        """For a step against which there is other evidence."""
        if route.has_any(self.known.restricted):
            return None
        found = is_false_however_read(route) and counterexample_to(route, self.conditions)
        return Judgement(Status.REFUTED, reason, route, None, found) if found else None


def _concluded(route: Route, verdict: Verdict) -> Judgement:
    if failed := [premise.origin for premise in route.used if not premise.holds]:
        reason = f"it follows from {failed[0]}, which is not proved"
    elif not (reason := next(reservations(route), "")):
        return Judgement(
            Status.PROVED, "", route, replace(verdict, granted=granted(route, verdict))
        )
    return Judgement(Status.UNKNOWN, reason, route, is_plausible=True)


def _doubt(route: Route) -> str:
    """If the step is true on one reading only, what the document would have to settle."""
    if any(route.looks_true):
        return f"it depends on {' and on '.join(route.claim.doubts)}: brackets or · would say"
    world = route.worlds[0]
    if route.unmatched > 2 or (
        isinstance(world, FloatWorld) and world.model.matrices <= route.known.declared_matrices
    ):
        return ""
    bold = route.world(route.first, cautious=False)
    if not route.holds_in(bold):
        return ""
    assert isinstance(bold, FloatWorld)
    unsettled = (
        sorted(world.model.matrices - bold.model.matrices) if isinstance(world, FloatWorld) else []
    )
    letters = ", ".join(name.replace("_#", "") for name in unsettled) or "its letters"
    return f"it holds if {letters} stand for numbers, but they may be matrices"


def reading_of(claim: WrittenClaim, route: Route | None) -> str:
    sign = {"+": "= const +", RANKS_ALIKE: "has the same maximisers as"}.get(claim.sign, claim.sign)
    left, right = (show(reading(side, route.first if route else 0)) for side in claim.sides[:2])
    text = f"{left} {sign} {right}"
    if claim.varying:
        text += f", as a function of {', '.join(map(show, claim.varying))}"
    world = route.worlds[0] if route else None
    if isinstance(world, FloatWorld):
        sizes = {
            show(node.args[0]).partition("@")[0]: " × ".join(map(show, node.args[1:]))
            + f" and {node.text.replace('definite', 'positive definite')}"
            * (node.text in ("symmetric", "definite"))
            for node in parts(world.model.everything, "shaped")
            if node.args[0].kind == "symbol" and STAND_IN not in node.args[0].text
        }
        text += "".join(f"; {name} is {size}" for name, size in sizes.items())
    return text
