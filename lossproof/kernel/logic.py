"""Claims, facts and proofs. Only this file makes a `Fact` or a `Theorem`.

    suppose(claim)                   claim ⊢ claim
    derive(rule, arguments, facts)   a rule's conclusion, from facts that meet its conditions
    conclude(problem, facts)         a theorem, from facts that meet a statement's goals
    replay(problem, proof)           the same theorem again, from the proof as plain data

A rule is a function from terms to its conditions and its conclusion: one lemma.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from lossproof.kernel.terms import ANY, BOUND, POS, Atom, Number, Term, lift, require, substitute


class Claim:
    """The sign of `left - right` is one of `signs`. With no signs it is a contradiction."""

    __slots__ = ("gap", "left", "right", "signs")

    def __init__(self, left: Term | Number, signs: int, right: Term | Number = 0) -> None:
        self.left, self.signs, self.right = lift(left), signs & ANY, lift(right)
        self.gap = self.left - self.right if right else self.left

    free = property(lambda self: self.gap.free)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Claim) and (self.signs, self.gap) == (other.signs, other.gap)

    def __hash__(self) -> int:
        return hash((self.signs, self.gap))

    def at(self, values: Mapping[Atom, Term]) -> Claim:
        return Claim(substitute(self.left, values), self.signs, substitute(self.right, values))


class Goal(NamedTuple):
    """For all values of the `fresh` variables, the hypotheses imply the claim."""

    claim: Claim
    hypotheses: tuple[Claim, ...] = ()
    fresh: tuple[Atom, ...] = ()

    @property
    def free(self) -> frozenset[Atom]:
        return self.claim.free.union(*(h.free for h in self.hypotheses)) - set(self.fresh)

    def at(self, values: Mapping[Atom, Term]) -> Goal:
        outside = [*values, *(a for value in values.values() for a in value.free)]
        require(set(self.fresh).isdisjoint(outside), "a quantified variable would be captured")
        return Goal(self.claim.at(values), tuple(h.at(values) for h in self.hypotheses), self.fresh)


@dataclass(frozen=True)
class Assumption:
    """For all values of `every` that meet the guards, a claim or a law of probability holds."""

    kind: str  # "claim", or one that `probability` describes
    every: tuple[Atom, ...]
    guards: tuple[Goal, ...]
    terms: tuple[Term, ...]  # for a claim, its two sides
    signs: int = 0
    source: Any = field(default=None, compare=False)  # what the user wrote

    @cached_property
    def free(self) -> frozenset[Atom]:
        parts: list[Term | Goal] = [*self.terms, *self.guards]
        return frozenset().union(*(part.free for part in parts)) - set(self.every)

    def __hash__(self) -> int:
        return hash(self.terms)

    def at(self, kind: str, values: Sequence[Term]) -> tuple[list[Goal], list[Term]]:
        require(kind == self.kind and len(values) == len(self.every), "another kind of assumption")
        chosen = dict(zip(self.every, values, strict=True))
        return [g.at(chosen) for g in self.guards], [substitute(t, chosen) for t in self.terms]


class Problem(NamedTuple):
    """A statement, as read. The last goal is its claim; the others say that it is defined."""

    assumptions: tuple[Assumption, ...]
    goals: tuple[Goal, ...]


class Granted(NamedTuple):
    """The source of an assumption that nobody wrote. A verdict lists each one."""

    goal: Goal | str  # or what it says, in words


def granting(problem: Problem, goals: Iterable[Goal]) -> Problem:
    """The problem with these of its goals assumed instead."""
    granted = {
        goal: Assumption(
            "claim",
            goal.fresh,
            tuple(map(Goal, goal.hypotheses)),
            (goal.claim.left, goal.claim.right),
            goal.claim.signs,
            Granted(goal),
        )
        for goal in goals
    }
    *conditions, claim = problem.goals
    remaining = (goal for goal in conditions if goal not in granted)
    return Problem((*problem.assumptions, *granted.values()), (*remaining, claim))


Lemma = tuple[Sequence[Claim | Goal], Claim]
Conditions = list[Claim | Goal]
RULES: dict[str, Callable[..., Lemma]] = {}
_SEAL = object()


def rule(lemma: Callable[..., Lemma]) -> Callable[..., Lemma]:
    RULES[lemma.__name__] = lemma
    return lemma


@dataclass(frozen=True, eq=False, slots=True, repr=False)
class Fact:
    seal: object
    claim: Claim
    hypotheses: frozenset[Claim | Assumption]
    rule: str
    arguments: tuple
    premises: tuple[Fact, ...]

    def __post_init__(self) -> None:
        _break_seal(self)


class Inference(NamedTuple):
    rule: str
    arguments: tuple
    premises: tuple[int, ...]  # positions of earlier inferences


class Proof(NamedTuple):
    inferences: tuple[Inference, ...]
    results: tuple[int, ...]  # the inference that meets each goal


@dataclass(frozen=True, eq=False, repr=False)
class Theorem:
    seal: object
    problem: Problem
    uses: tuple[Assumption, ...]
    facts: tuple[Fact, ...]

    def __post_init__(self) -> None:
        _break_seal(self)

    @cached_property
    def proof(self) -> Proof:
        place = in_order(*self.facts)
        lines = (Inference(f.rule, f.arguments, tuple(place[p] for p in f.premises)) for f in place)
        return Proof(tuple(lines), tuple(place[fact] for fact in self.facts))


def in_order(*goals: Fact) -> dict[Fact, int]:
    """Each fact once, after its premises, with its position."""
    place: dict[Fact, int] = {}
    pending = list(reversed(goals))
    while pending:
        missing = [premise for premise in pending[-1].premises if premise not in place]
        if missing:
            pending += reversed(missing)
        else:
            place.setdefault(pending.pop(), len(place))
    return place


def suppose(claim: Claim) -> Fact:
    return Fact(_SEAL, claim, frozenset(_hypotheses([claim]) | {claim}), "suppose", (claim,), ())


def derive(name: str, arguments: tuple, facts: Callable[[Goal], Fact] | Sequence[Fact]) -> Fact:
    """Apply a rule. `facts` meets its conditions in order, or is asked for each in turn."""
    require(name in RULES, "there is no rule {!r}", name)
    hypotheses = _hypotheses(arguments)
    conditions, conclusion = RULES[name](*arguments)
    goals = [c if isinstance(c, Goal) else Goal(c) for c in conditions]
    premises = tuple(map(facts, goals) if callable(facts) else facts)
    hypotheses |= _discharge(goals, premises)
    return Fact(_SEAL, conclusion, frozenset(hypotheses), name, arguments, premises)


def conclude(problem: Problem, facts: Sequence[Fact]) -> Theorem:
    used = _discharge(problem.goals, facts)
    moments = (a for a in used if isinstance(a, Assumption) and _is_finite_mean(a))
    allowed = dict.fromkeys([*problem.assumptions, *sorted(moments, key=lambda a: a.terms[0].key)])
    require(used <= allowed.keys(), "the proof rests on something that was not assumed")
    # Of two assumptions that say the same, the first is the one reported.
    uses = (a for a in allowed if a in used)
    return Theorem(_SEAL, problem, tuple(uses), tuple(facts))


def finite_mean(atom: Atom, every: tuple[Atom, ...]) -> Assumption:
    """That a mean exists is the one thing that a proof may take for granted by itself."""
    goal = Goal(Claim(atom.term, POS), (), every)
    return Assumption("claim", every, (), (atom.term, lift(0)), POS, Granted(goal))


def _is_finite_mean(used: Assumption) -> bool:
    atom = used.terms[0].atom
    if atom is None or atom.head != "finite":
        return False
    proper = finite_mean(atom, used.every)
    return used == proper and used.source == proper.source


def replay(problem: Problem, proof: Proof) -> Theorem:
    facts: list[Fact] = []

    def earlier(places: Sequence[int]) -> list[Fact]:
        require(all(0 <= place < len(facts) for place in places), "no such earlier inference")
        return [facts[place] for place in places]

    for name, arguments, premises in proof.inferences:
        supposed = name == "suppose"
        facts.append(
            suppose(*arguments) if supposed else derive(name, arguments, earlier(premises))
        )
    return conclude(problem, earlier(proof.results))


def _break_seal(made: Fact | Theorem) -> None:
    require(made.seal is _SEAL, "only the kernel makes facts")
    object.__setattr__(made, "seal", None)


def _discharge(goals: Sequence[Goal], facts: Sequence[Fact]) -> set[Claim | Assumption]:
    """Check that each fact meets its goal, and return the hypotheses that remain."""
    require(len(goals) == len(facts), "each condition needs one fact")
    remaining: set[Claim | Assumption] = set()
    for (claim, hypotheses, fresh), fact in zip(goals, facts, strict=True):
        require(type(fact) is Fact, "not a fact")
        shown = fact.claim
        meets = shown.gap == claim.gap and not shown.signs & ~claim.signs
        require(meets or not shown.signs, "a fact does not meet its condition")
        left = fact.hypotheses.difference(hypotheses)
        require(not any(v in h.free for v in fresh for h in left), "a variable is not arbitrary")
        remaining |= left
    return remaining


def _hypotheses(arguments: Iterable[Any]) -> set[Claim | Assumption]:
    """The assumptions among a rule's arguments. Terms among them must be whole."""
    found: set[Claim | Assumption] = set()
    pending = list(arguments)
    for argument in pending:
        if isinstance(argument, Term | Atom):
            require(argument.free.isdisjoint(BOUND), "an index has left its binder")
        elif isinstance(argument, Claim):
            pending += argument.left, argument.right
        elif isinstance(argument, tuple | list):
            pending += argument
        elif isinstance(argument, Assumption):
            found.add(argument)
    return found
