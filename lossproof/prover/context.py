"""What is known at one place in a proof: signs, rewriting rules, and what has been worked out."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, NamedTuple

from lossproof.kernel import KernelError, suppose
from lossproof.kernel.logic import Assumption, Claim, Fact, Goal
from lossproof.kernel.rules import Range, within
from lossproof.kernel.terms import NEG, POS, ZERO, Atom, Monomial, Term, make, sign_of, unbind
from lossproof.prover.facts import (
    Stuck,
    argument_sign,
    cancel,
    combine,
    forward,
    infer,
    informative,
    known,
    meet,
    scaled,
    signs,
    tightened,
    times,
    unknown_sign,
    value,
)
from lossproof.prover.polynomials import (
    NIL,
    Factors,
    by_power,
    inside,
    is_branching,
    is_trivial,
    match,
    primitive,
)

MAX_SPLITS = 8
MAX_DISTANCE = 2  # from an entry that was asked about, to which a recurrence is followed
# The effort at finding a sign. Each level adds methods to those below it, and an appeal to a
# known inequality goes down by one. UTMOST is for the claim itself.
BY_SHAPE, BY_FACTORS, BY_BOUNDS, BY_CASES, FULL, UTMOST = range(6)


class Strategy(NamedTuple):
    """The procedures that recur through one another. They call each other through a scope."""

    form: Callable[[Scope, Term], Fact]
    reduce: Callable[[Scope, Term], Fact]
    factor: Callable[[Scope, Term], tuple[Fact, Factors]]
    sign: Callable[[Scope, Term, int, int], Fact]
    zero: Callable[[Scope, Term, int], Fact | None]
    solve: Callable[[Scope, Goal, int, int], Fact]
    adopt: Callable[[Scope, Schema], list[Schema]]
    consequences: Callable[[Scope, Fact], Iterator[Fact]]
    from_total: Callable[[Scope, Fact], tuple[Fact, Range] | None]


class Schema(NamedTuple):
    """A fact that holds for all values of the variables that meet the guards."""

    fact: Fact
    variables: tuple[Atom, ...] = ()
    guards: tuple[Claim, ...] = ()


@dataclass
class Premises:
    """What one attempt at a proof may draw on, beyond the ordinary assumptions."""

    strategy: Strategy
    laws: Sequence[Assumption] = ()  # about random variables
    cited: Sequence[Assumption] = ()  # earlier steps about densities, latest first
    joints: Sequence[tuple[Term, tuple[Atom, ...]]] = ()  # lists of events, and their indices
    independence: Sequence[Assumption] = ()  # the laws, as far as they bear on expectations
    drawn_together: list[Term] = field(default_factory=list)  # what the means now opened are given
    written_means: Sequence[Atom] = ()  # those of the claim, before they are normalised
    distances: dict[Atom, int] = field(default_factory=dict)  # in steps of a recurrence
    nesting: int = 0
    trials: int = 0  # substitutions in integrals that are now being tried
    consulted: dict[Assumption, None] = field(default_factory=dict)


class Scope:
    def __init__(
        self, premises: Premises, parent: Scope | None = None, own: Sequence[Atom] = ()
    ) -> None:
        self.premises, self.parent = premises, parent
        self.own = frozenset(own)  # if any, this scope knows only about these indices
        self.taken: frozenset[Atom] = self.own | (parent.taken if parent else frozenset())
        self.sources: list[Schema] = list(parent.sources) if parent else []
        self.absurd: Fact | None = None
        self.splits: int = parent.splits if parent else MAX_SPLITS  # how many more may be nested
        self.table: dict[Term, Fact] = {}
        self.bounds: dict[Atom, list[Fact]] = {}
        self.schemas: list[Schema] = list(parent.schemas) if parent else []
        self.rules: list[tuple[Monomial, Schema]] = parent.rules if parent else []
        self.word_equations: list[Schema] = parent.word_equations if parent else []
        self.following: list[Term] = []  # arrays whose assumptions are being looked up
        self.memo: dict[Any, Any] = {}

    @classmethod
    def knowing(
        cls, premises: Premises, sources: Sequence[Schema], splits: int = MAX_SPLITS
    ) -> Scope:
        # What is assumed is taken as it stands: no cases, and no law or earlier step applied.
        scope = cls(
            Premises(premises.strategy, joints=premises.joints, independence=premises.independence)
        )
        scope.splits = 0
        scope.sources = list(sources)
        scope.taken = frozenset().union(*(s.fact.claim.free for s in sources))
        inequalities = [s for s in sources if signs(s.fact) != ZERO]
        inequalities.sort(key=lambda s: (s.fact.claim.gap.size, not s.variables))
        equalities = [s for s in sources if signs(s.fact) == ZERO]
        equalities.sort(key=_moments_last)
        scope._register(inequalities)
        for source in (source for source in sources if not source.variables):
            if found := premises.strategy.from_total(scope, source.fact):
                each = Schema(found[0], found[1][:1], within(*found[1]))
                (equalities if signs(each.fact) == ZERO else inequalities).insert(0, each)
                if signs(each.fact) != ZERO:
                    scope._register([each])
        equalities += [Schema(f) for f in scope.table.values() if signs(f) == ZERO]
        for source in equalities:
            inequalities += premises.strategy.adopt(scope, source)
            scope.memo.clear()
        if equalities:
            scope._register(inequalities)
        scope.premises, scope.splits = premises, splits
        return scope

    def _register(self, sources: Sequence[Schema]) -> None:
        for fact, variables, guards in sources:
            place = self.assume(guards, variables) if guards else self
            tidy = forward(fact, place.form(fact.claim.gap))
            if variables:
                self.schemas += (Schema(f, variables, guards) for f in (tidy, *_without_abs(tidy)))
            else:
                self.learn(tidy)
            self.memo.clear()

    def assume(self, claims: Sequence[Claim], own: Sequence[Atom] = ()) -> Scope:
        """A scope in which the claims hold too. `own` promises that they only bound these."""
        key = ("assume", tuple(claims), tuple(own))
        if key not in self.memo:
            inner = Scope(self.premises, self, own)
            inner.taken = inner.taken.union(*(claim.free for claim in claims))
            inner.splits -= not own
            for claim in claims:
                fact = suppose(claim)
                fact = forward(fact, inner.form(claim.gap))
                if not own:
                    fact = meet(fact, inner.sign(fact.claim.gap, effort=BY_CASES))
                inner.sources.append(Schema(fact))
                # An equation, or a case that decides an assumption, changes every normal form.
                decides = not own and any(
                    not s.variables
                    and is_branching(s.fact.claim.gap)
                    and is_branching(self.tidy(s.fact.claim.gap))
                    for s in self.sources
                )
                if signs(fact) and not own and fact.claim.gap and (signs(fact) == ZERO or decides):
                    inner = Scope.knowing(self.premises, inner.sources, inner.splits)
                else:
                    inner.learn(fact)
                    inner.memo.clear()
            self.memo[key] = inner
        return self.memo[key]

    def forget_attempts(self) -> None:
        """After an interruption, what was under way would otherwise count as failed."""
        self.memo.clear()
        self.following.clear()
        self.premises.nesting = self.premises.trials = 0

    def over(self, span: Range) -> Scope:
        return self.assume(within(*span), span[:1])

    def open(self, binder: Atom) -> tuple[Range, Term]:
        index, low, high, body = unbind(binder, self.taken)
        return (index, low, high), body

    def home(self, thing: Term | Atom) -> Scope:
        """The outermost scope that knows as much about this, so that work is shared."""
        scope = self
        while scope.parent and scope.own and scope.own.isdisjoint(thing.free):
            scope = scope.parent
        return scope

    def outwards(self) -> Iterator[Scope]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.parent

    def recall(self, term: Term) -> Fact | None:
        """What has been learnt about the sign of a term."""
        for atom in term.atoms:
            self._instantiate(atom)
        scale, plain = primitive(term)
        found = next((s.table[plain] for s in self.outwards() if plain in s.table), None)
        return found and scaled(found, scale)

    def bounds_on(self, atom: Atom) -> list[Fact]:
        self._instantiate(atom)
        return [fact for scope in self.outwards() for fact in scope.bounds.get(atom, ())]

    def learn(self, fact: Fact) -> None:
        """Remember the sign of a term in normal form, and what follows for its factors."""
        term = fact.claim.gap
        if term.number is not None:
            fact = meet(fact, self.sign(term))
        elif informative(fact):
            scale, term = primitive(term)
            before, fact = self.recall(term), scaled(fact, Fraction(1) / scale)
            fact = meet(before, fact) if before else fact
            if fact is before:
                return
            self.table[term] = fact
            if signs(fact) & (NEG | POS) != NEG | POS:
                bound = tightened(fact)
                for atom in term.atoms:
                    self.bounds.setdefault(atom, []).append(bound)
            self.learn_factors(fact)
            for wider in _without_abs(fact):
                self.learn(wider)
            for product in self.premises.strategy.consequences(self, fact):
                self.learn(product)
        if not signs(fact):
            self.absurd = fact

    def learn_factors(self, fact: Fact) -> None:
        equation, factors = self.factor(fact.claim.gap)
        if is_trivial(factors, fact.claim.gap):
            return
        product = forward(fact, equation)
        found = [self.sign(base, effort=BY_FACTORS) for base, _ in factors]
        for at, (base, n) in enumerate(factors):
            if signs(found[at]) in (NEG, POS):
                continue
            others = [
                (f, m - (k == at)) for k, (f, (_, m)) in enumerate(zip(found, factors, strict=True))
            ]
            rest = times(*((f, m) for f, m in others if m)) if len(factors) > 1 or n > 1 else None
            learnt = cancel(base, rest, product) if rest else unknown_sign(base)
            found[at] = meet(found[at], learnt)
            self.learn(found[at])
            if base.atom and base.atom.head in ("inv", "abs") and not signs(found[at]) & ZERO:
                self.learn(argument_sign(base.atom, found[at]))

    def _instantiate(self, atom: Atom) -> None:
        if not self.schemas or not atom.args or ("instantiated", atom) in self.memo:
            return
        if atom.args[0] and atom.args[0] in self.following:
            return  # x[i + 1] ≥ x[i] would otherwise lead on for ever
        self.memo["instantiated", atom] = True
        self.following.append(atom.args[0])
        distance = self.premises.distances.setdefault(atom, 0)
        for schema in list(self.schemas):
            for pattern in schema.fact.claim.gap.atoms:
                if fact := self.specialise(schema, pattern, atom):
                    new = [a for a in fact.claim.gap.atoms if a.head == "apply" and a is not atom]
                    if new and distance >= MAX_DISTANCE:
                        continue
                    for entry in new:
                        self.premises.distances.setdefault(entry, distance + 1)
                    self.learn(fact)
        self.following.pop()

    def specialise(self, schema: Schema, pattern: Atom, atom: Atom) -> Fact | None:
        """The instance of a schema in which `pattern` has become `atom`."""
        fact, variables, guards = schema
        if not variables:
            return fact if pattern is atom else None
        values = match(pattern, variables, atom)
        general = Goal(fact.claim, guards, variables)
        return (
            None if values is None else self.attempt("specialise", general, *values, using=[fact])
        )

    def by(self, rule: str, *arguments: Any, using: Sequence[Fact] = ()) -> Fact:
        """Apply a rule, meeting each condition with one of `using` or else by search."""

        def meet_condition(goal: Goal) -> Fact:
            for fact in using:
                if fact.claim.gap == goal.claim.gap and not signs(fact) & ~goal.claim.signs:
                    return fact
            return self.solve(goal)

        return infer(rule, arguments, meet_condition)

    def attempt(self, rule: str, *arguments: Any, using: Sequence[Fact] = ()) -> Fact | None:
        try:
            return self.by(rule, *arguments, using=using)
        except (Stuck, KernelError):
            return None

    def form(self, term: Term) -> Fact:
        """term = its normal form."""
        return self.premises.strategy.form(self, term)

    def reduce(self, term: Term) -> Fact:
        """term = what the relations between its atoms leave of it."""
        return self.premises.strategy.reduce(self, term)

    def factor(self, term: Term) -> tuple[Fact, Factors]:
        return self.premises.strategy.factor(self, term)

    def sign(self, term: Term, wanted: int = 0, effort: int = FULL) -> Fact:
        """The most that can be shown about the sign of a term, stopping once it is as wanted."""
        return self.premises.strategy.sign(self, term, wanted, effort)

    def has(self, term: Term, wanted: int, effort: int = FULL) -> bool:
        return not signs(self.sign(term, wanted, effort)) & ~wanted

    def solve(self, goal: Goal, *, depth: int = 1, effort: int = FULL) -> Fact:
        """Meet a goal, or raise `Stuck`."""
        return self.premises.strategy.solve(self, goal, depth, effort)

    def equal(self, left: Term, right: Term, *, depth: int = 1) -> Fact | None:
        found = self.premises.strategy.zero(self, left - right, depth)
        return found and combine(left, right, (1, found))

    def tidy(self, term: Term) -> Term:
        return value(self.form(term))

    def unit(self, term: Term) -> Fact | None:
        """term · (1/term) = 1, if the term is not zero."""
        return self.attempt("inverse", term) if make("inv", term) else None


def _moments_last(source: Schema) -> int:
    """Each equation is tidied by those before it: of variables, conditional means, then means."""
    means = (a for a in inside(source.fact.claim.gap) if a.head == "mean")
    return max((1 if a.args[0] else 2 for a in means), default=0)


def _without_abs(fact: Fact) -> Iterator[Fact]:
    """|u| ≤ c bounds u on both sides."""
    for atom in (a for a in fact.claim.gap.atoms if a.head == "abs"):
        weight = by_power(fact.claim.gap, atom).get(1)
        if weight and weight.number and not signs(fact) & sign_of(weight.number):
            for side in ("above", "below"):
                slack = known(f"abs {side}", atom.args[0])
                wider = fact.claim.gap - slack.claim.gap * weight
                yield combine(wider, NIL, (1, fact), (-weight, slack))
