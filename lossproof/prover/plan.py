"""Plan the attempts at a statement: which assumptions and earlier steps each may use."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from sympy import Derivative

from lossproof.kernel import Theorem, TooLarge, conclude, suppose
from lossproof.kernel.expectation import is_value, value_at
from lossproof.kernel.limits import budget, share, spend
from lossproof.kernel.logic import Assumption, Claim, Fact, Goal, Problem
from lossproof.kernel.matrices import MATRICES
from lossproof.kernel.moment_reading import is_equation
from lossproof.kernel.terms import (
    NEG,
    NONNEG,
    NONZERO,
    POS,
    ZERO,
    Atom,
    Term,
    is_random,
    make,
    substitute,
)
from lossproof.language import Given, Law, Statement
from lossproof.prover.bounds import methods as bounds
from lossproof.prover.context import BY_BOUNDS, FULL, UTMOST, Premises, Schema, Scope
from lossproof.prover.facts import Stuck, infer, signs
from lossproof.prover.polynomials import inside, is_closed
from lossproof.prover.strategy import STRATEGY
from lossproof.prover.tactics import decide, moments, ranking

MAX_WORK = 300_000
SIGN_WORK = 8_000  # for an inequality's plain proof, before the methods of `bounds` have a turn
COSTLY_SIGN_WORK = 150_000
BOUNDS_WORK = 80_000
MORE_SIGN_WORK = 30_000  # after that, if the plain proof was cut short
HINT_WORK = 5_000  # for each thing that is said of a claim that is not proved
LEMMA_WORK = 30_000  # for those methods with earlier steps, and again with fewer equations
MAX_LEMMAS = 8
MAX_LEFT_OUT = 3  # equations that are done without, one at a time
MAX_MISSING = 3


class SearchResult(NamedTuple):
    theorem: Theorem | None
    consulted: tuple[Assumption, ...] = ()  # earlier steps that the search went through
    needs: Claim | None = None  # a condition for being defined that could not be shown
    left_over: Term | None = None
    missing: tuple[Claim, ...] = ()  # conditions for simplifying what is left over
    limit: str = ""
    holds_weakly: bool = False  # the claim is strict, and was shown but for that
    is_contradicted: bool = False  # what is left over has a sign that the claim rules out


def search(problem: Problem, *, thorough: bool = True, work: int = MAX_WORK) -> SearchResult:
    """Look for a proof. Unless `thorough`, only compare normal forms."""
    plan = _Plan(problem, decide.DEEP if thorough else 0)
    try:
        with budget(work):
            return plan.run()
    except TooLarge as error:
        return SearchResult(None, tuple(plan.consulted), limit=str(error))
    except RecursionError:
        return SearchResult(None, tuple(plan.consulted), limit="the limit on nesting was reached")


def unmet_conditions(problem: Problem, work: int) -> list[Goal]:
    """The conditions for being defined that a short search does not show."""
    plan, unmet = _Plan(problem, 0), []
    for goal in problem.goals[:-1]:
        try:
            with budget(work):
                fact = plan.first(goal, [((), (), ())])
        except TooLarge:
            plan, fact = _Plan(problem, 0), None
        if fact is None:
            unmet.append(goal)
    return unmet


class _Plan:
    def __init__(self, problem: Problem, depth: int) -> None:
        self.problem, self.depth = problem, depth
        self.consulted: dict[Assumption, None] = {}
        self.positive: list[Fact] = []  # densities shown to be so
        self.scopes: dict[tuple, Scope] = {}
        assumptions = list(dict.fromkeys(problem.assumptions))
        self.steps = [a for a in reversed(assumptions) if _is_step(a)]
        gaps = [goal.claim.gap for goal in problem.goals]
        self.moments = any(a.head in ("mean", "finite") or is_value(a) for a in inside(*gaps))
        if not self.moments:
            assumptions = [a for a in assumptions if not _is_about_outcomes(a)]
        self.laws = tuple(a for a in reversed(assumptions) if a.kind != "claim")
        self.claims = [a for a in assumptions if a.kind == "claim" and not _is_step(a)]
        main = problem.goals[-1].claim
        self.random = self.moments or is_random(main.left) or is_random(main.right)
        places = [((main.left, main.right), ()), *((a.terms, a.every) for a in self.claims)]
        joints = (
            (a.args[0] * a.args[1], every)
            for terms, every in (places if self.random else ())
            for a in inside(*terms)
            if a.head == "density" and is_closed(a)
        )
        self.joints = list(dict.fromkeys(joints))

    def run(self) -> SearchResult:
        *conditions, main = self.problem.goals
        facts = []
        for goal in conditions:
            mutual = tuple(law for law in self.laws if law.kind == "mutual" and self.random)
            fact = self.first(goal, [((), (), ()), (mutual, (), ()), *self.last_resorts()])
            if fact is None:
                return SearchResult(None, needs=goal.claim)
            facts.append(fact)
            if is_random(goal.claim.gap) and not goal.hypotheses and fact.claim.gap.atom:
                self.positive.append(fact)
        fact = self.first(main, list(self.stages()))
        if fact is None:
            return self.stuck(main.claim)
        return SearchResult(conclude(self.problem, [*facts, fact]), tuple(self.consulted))

    def stages(self) -> Iterator[tuple]:
        """(laws, cited steps, lemmas), least first, so that a proof uses no more than it needs."""
        cited = tuple(a for a in self.steps if a.signs == ZERO and is_random(a.terms[0]))
        if self.random and cited:
            yield (), cited, ()
        yield (), (), ()
        main = self.problem.goals[-1].claim
        if is_random(main.left) and is_random(main.right):
            structure = tuple(law for law in self.laws if law.kind != "law")
            if not ranking.is_ranking(main):
                yield from (((law,), (), ()) for law in structure)
            yield structure, (), ()
        if self.moments:
            # Writing a variable out by its equation hides what else is assumed of it.
            yield tuple(law for law in self.laws if law.kind != "equation"), (), ()
        if self.random:
            yield self.laws, cited, ()
        yield from self.last_resorts()

    def last_resorts(self) -> Iterator[tuple]:
        laws = self.laws if self.random else ()
        yield laws, (), ()
        free = self.problem.goals[-1].free
        plain = (a for a in self.steps if not ranking.is_ranking(Claim(a.terms[0], 0)))
        lemmas = [a for a in plain if not a.free.isdisjoint(free)][:MAX_LEMMAS]
        if lemmas and self.depth:
            yield laws, (), tuple(reversed(lemmas))

    def first(self, goal: Goal, stages: list[tuple]) -> Fact | None:
        stages = list(dict.fromkeys(stages))
        if goal.claim.signs in (ZERO, 0) or not self.depth:
            return self.directly(goal, stages)
        self.scope(*stages[0])  # every attempt needs it, so no share pays for it
        # Densities and matrices are costly to bring into normal form, which any proof needs.
        is_costly = self.random or any(a.head in MATRICES for a in inside(goal.claim.gap))
        work = COSTLY_SIGN_WORK if is_costly else SIGN_WORK
        found, is_cut_short = self.within(work, lambda: self.directly(goal, stages))
        found = found or self.by_bounds(goal, stages)
        if not found and is_cut_short and not is_costly:
            found = self.within(MORE_SIGN_WORK, lambda: self.directly(goal, stages))[0]
        return found

    def within(self, work: int, attempt: Callable[[], Fact | None]) -> tuple[Fact | None, bool]:
        """What the attempt finds, and whether it ran out of this share of the work."""
        try:
            with share(work):
                return attempt(), False
        except TooLarge:
            spend(0)  # it may be the whole budget that is used up
            for scope in self.scopes.values():
                scope.forget_attempts()
            return None, True

    def by_bounds(self, goal: Goal, stages: list[tuple]) -> Fact | None:
        """In the fullest stage without earlier steps; with them; and with fewer equations."""
        plain = [stage for stage in stages if not stage[2]][-1]
        attempts = [(BOUNDS_WORK, lambda: [self.scope(*plain)])]
        if stages[-1][2]:
            # A short proof without them comes first, so that none is cited needlessly.
            with_steps = LEMMA_WORK, lambda: [self.scope(*stages[-1])]
            attempts[:0] = (SIGN_WORK, attempts[0][1]), with_steps
        attempts.append((LEMMA_WORK, lambda: _with_fewer_equations(self.scope(*stages[-1]))))
        for work, scopes in attempts:
            if found := self.within(work, partial(_in_any, scopes, goal))[0]:
                return found
        return None

    def directly(self, goal: Goal, stages: list[tuple]) -> Fact | None:
        # Every stage is tried lightly before any is tried hard. Only equations go deep.
        deepest = 1 if ranking.is_ranking(goal.claim) else decide.DEEP
        equation = goal.claim.signs == ZERO
        for depth in range(min(deepest, self.depth) + 1) if equation else [min(1, self.depth)]:
            for stage in stages:
                if stage[2] and not depth:
                    continue
                scope = self.scope(*stage)
                before = dict(scope.premises.consulted)
                try:
                    if scope.absurd:
                        return scope.absurd
                    if ranking.is_ranking(goal.claim):
                        return ranking.prove(scope, goal.claim, depth)
                    return scope.solve(goal, depth=depth, effort=UTMOST if depth else FULL)
                except Stuck:
                    continue
                finally:
                    self.consulted |= {a: None for a in scope.premises.consulted if a not in before}
        return None

    def scope(self, laws: tuple, cited: tuple, lemmas: tuple) -> Scope:
        if (laws, cited, lemmas) not in self.scopes:
            premises = Premises(STRATEGY, laws, cited, self.joints, laws if self.moments else ())
            reach = self.problem.goals[-1].free.union(*(a.free for a in (*laws, *cited, *lemmas)))
            reach = reach.union(*(goal.free for goal in self.problem.goals))
            variables = (a.term for a in reach if a.head == "random")
            reach = reach.union(*(value_at(v, v).atoms[0].args[0].free for v in variables))
            unused = {law.source for law in self.laws if law not in laws and law.kind == "equation"}
            claims = [a for a in self.claims if not laws or a.source not in unused]
            chosen = [*_relevant(claims, reach), *lemmas]
            plain = [
                _schema(a)
                for a in chosen
                if all(not g.hypotheses and not g.fresh for g in a.guards)
            ]
            scope = Scope.knowing(premises, [s for s in plain if s.variables or not s.guards])
            # An assumption about a derivative holds once its function is shown to be smooth.
            smooth = [scope.attempt("instance", a) for a in chosen if a.guards and not a.every]
            smooth += [self.at_own_index(scope, a) for a in chosen if _is_about_slopes(a)]
            if any(smooth):
                scope = Scope.knowing(premises, scope.sources + [Schema(f) for f in smooth if f])
            if self.moments and self.problem.goals[-1].claim.signs != ZERO:
                moments.learn_from(scope, self.problem.goals[-1].claim)
            self.scopes[laws, cited, lemmas] = scope
        scope = self.scopes[laws, cited, lemmas]
        for fact in self.positive:
            scope.learn(fact)
        return scope

    def at_own_index(self, scope: Scope, assumption: Assumption) -> Fact | None:
        """A derivative by x[j], for every j, has a plain form only at the j of the step."""
        free = {a.label.text: a.term for a in self.problem.goals[-1].free if a.head == "var"}
        values = [free[u.name] for u in assumption.source.every if u.name in free]
        is_named = len(values) == len(assumption.every)
        return scope.attempt("instance", assumption, *values) if is_named else None

    def stuck(self, claim: Claim) -> SearchResult:
        if not self.depth:
            return SearchResult(None, tuple(self.consulted))
        scope = self.scope(self.laws if self.random else (), (), ())
        rest = scope.tidy(claim.gap)
        # The normal form leaves these atoms alone only for want of a sign.
        wanted = {"pow": POS, "abs": NONNEG, "inv": NONZERO, "log": NONZERO}
        blocked = (
            Claim(a.args[0], wanted[a.head])
            for a in inside(rest)
            if a.head in wanted and is_closed(a) and a.args[0].number is None
            if not any(v.is_second for v in a.free)
        )
        missing = [c for c in blocked if not scope.has(c.gap, c.signs)]
        shown = _with_real_logs(scope, rest)
        outcome = SearchResult(
            None, tuple(self.consulted), None, shown, tuple(missing[:MAX_MISSING])
        )
        if ranking.is_ranking(claim):
            return outcome
        opposite = Goal(Claim(rest, ~claim.signs))
        if self.within(HINT_WORK, lambda: _meet(scope, opposite))[0]:
            return outcome._replace(is_contradicted=True)
        weak = Goal(Claim(rest, claim.signs | ZERO))
        if claim.signs in (NEG, POS):
            found = self.within(HINT_WORK, lambda: bounds.prove([scope], weak))[0]
            return outcome._replace(holds_weakly=found is not None)
        return outcome


def _in_any(scopes: Callable[[], list[Scope]], goal: Goal) -> Fact | None:
    return bounds.prove(scopes(), goal)


def _with_fewer_equations(scope: Scope) -> list[Scope]:
    """An equation rewrites the claim, which can hide the shape that a method looks for."""
    equations = [source for source in scope.sources if source.fact.claim.signs == ZERO]
    singly = [[each] for each in equations[:MAX_LEFT_OUT] if equations[1:]]
    return [
        Scope.knowing(scope.premises, [s for s in scope.sources if s not in left_out])
        for left_out in (equations, *singly)
        if left_out
    ]


def _with_real_logs(scope: Scope, term: Term) -> Term:
    """The kernel's log is that of a size, so log(1 - q) may have become log(q - 1)."""
    logs = (a for a in inside(term) if a.head == "log" and is_closed(a) and a.free)
    negative = (a for a in logs if scope.has(a.args[0], NEG, BY_BOUNDS))
    return substitute(term, {a: make("log", -a.args[0]) for a in negative})


def _meet(scope: Scope, goal: Goal) -> Fact | None:
    """By a plain sign; or by any method, if the claim is about numbers alone."""
    claim = goal.claim
    if not signs(found := scope.sign(claim.gap, claim.signs, BY_BOUNDS)) & ~claim.signs:
        return found
    return None if claim.free or claim.signs == ZERO else bounds.prove([scope], goal)


def _is_about_outcomes(assumption: Assumption) -> bool:
    """It repeats a law, an equation or an i.i.d. in the form that only expectations need."""
    condition = getattr(assumption.source, "condition", None)
    repeats = isinstance(condition, Law) or is_equation(condition)
    return assumption.kind in ("identical", "distribution") or (
        repeats and assumption.kind == "claim"
    )


def _is_about_slopes(assumption: Assumption) -> bool:
    source = assumption.source
    is_general = isinstance(source, Given) and bool(assumption.every) and not _is_step(assumption)
    return is_general and source.condition.has(Derivative)


def _is_step(assumption: Assumption) -> bool:
    source = assumption.source
    return isinstance(source, Given) and isinstance(source.condition, Statement)


def _schema(assumption: Assumption) -> Schema:
    guards = tuple(guard.claim for guard in assumption.guards)
    values = (variable.term for variable in assumption.every)
    fact = infer("instance", (assumption, *values), [suppose(guard) for guard in guards])
    return Schema(fact, assumption.every, guards)


def _relevant(assumptions: Sequence[Assumption], reach: frozenset[Atom]) -> list[Assumption]:
    """Those linked to the statement by shared symbols. Sharing only a count, like N, is no link."""

    def linked(assumption: Assumption) -> bool:
        real = {a for a in assumption.free if not (a.head == "var" and a.integer)}
        return not assumption.free or not (real or assumption.free).isdisjoint(reach)

    while True:
        chosen = list(filter(linked, assumptions))
        wider = reach.union(*(a.free for a in chosen))
        if wider == reach:
            return chosen
        reach = wider
