"""Read a SymPy statement into terms, with the goals that make each side defined and real."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from functools import lru_cache, partial
from itertools import islice
from typing import Any, NamedTuple

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational

from lossproof import language
from lossproof.kernel import moment_reading
from lossproof.kernel.calculus import differentiate
from lossproof.kernel.domains import (
    CONVERGENCE,
    Domain,
    absolutely,
    converges,
    is_taken_for_granted,
    total,
)
from lossproof.kernel.expectation import value_at
from lossproof.kernel.limits import budget
from lossproof.kernel.logic import Assumption, Claim, Goal, Problem, granting
from lossproof.kernel.matrix_reading import MatrixReader, is_of_matrices
from lossproof.kernel.moment_reading import ANY_OUTCOME, OUTCOME
from lossproof.kernel.primitives import PRIMITIVES
from lossproof.kernel.probability import INDEX, OTHER, distinct, joint, values_of
from lossproof.kernel.rules import equal, in_order, within
from lossproof.kernel.terms import (
    ANY,
    NEG,
    NONNEG,
    NONPOS,
    NONZERO,
    POS,
    SECOND,
    ZERO,
    Atom,
    Name,
    Term,
    add,
    bind,
    leaf,
    lift,
    make,
    multiply,
    require,
    require_supported,
    substitute,
)
from lossproof.language import Given, Optimum, Random, Statement
from lossproof.language.matrices import property_of, shape_of

SIGNS = {"==": ZERO, "!=": NONZERO, "<": NEG, "<=": NONPOS, ">": POS, ">=": NONNEG}
MAX_ORDER = 12
MAX_WORK = 200_000


class Declared(NamedTuple):
    """The source of an assumption that came from `Symbol("sigma", positive=True)` or the like."""

    name: str
    signs: int


@budget(MAX_WORK)
def read(statement: Statement) -> Problem:
    """The goals that prove a statement. A `Given` may hold an earlier `Statement`."""
    over, reader = _parameters(statement), _Reader()
    claim = reader.statement(statement)
    moment_reading.require_fixed_laws(statement)
    assumptions, declared = [], dict(reader.declared)
    for given in statement.given:
        require(_parameters(given.condition) in (over, set()), "a ranking of other parameters")
        # A ranking compares two parameter values, and both meet the assumptions.
        first, *second = (_read_given(given, primed) for primed in {frozenset(): 0, over: 0})
        require(
            all(other[0] == first[0] for other in second) or first[0][0].kind == "claim",
            "a parameter appears in an assumption about random variables: use the random "
            "variable there (Theta, not theta), and condition on it",
        )
        for more, declarations, names in (first, *second):
            assumptions += more
            declared |= declarations
            for thing in names.values():
                reader.note(thing)
    needs = reader.matrices.fitting + reader.possible + reader.smooth + reader.defined
    goals = (*dict.fromkeys(needs), Goal(claim))
    problem = Problem((*declared, *assumptions), goals)
    return granting(problem, [*reader.possible, *filter(is_taken_for_granted, goals[:-1])])


def _parameters(statement: Any) -> frozenset:
    ranks = isinstance(statement, Statement) and isinstance(statement.lhs, Optimum)
    return frozenset(statement.lhs.over if ranks else ())


@lru_cache(maxsize=4096)
@budget(MAX_WORK)
def _read_given(given: Given, primed: frozenset) -> tuple[list[Assumption], dict, dict]:
    reader, condition, premise = _Reader(primed), given.condition, sp.true
    if isinstance(condition, sp.Implies):
        premise, condition = condition.args
    reader.outcome = None
    every = tuple(reader.variable(s, language.is_whole(s), "every") for s in given.every)
    guards = [Goal(Claim(v.term, _signs(s))) for v, s in zip(every, given.every, strict=True)]
    guards = [guard for guard in guards if guard.claim.signs != ANY]
    require(all(map(_only_signs, given.every)), "an index may declare its sign, and no more")

    def assumed(kind: str, *terms: Term, signs: int = 0, where: Any = sp.true) -> Assumption:
        reader.defined.clear()
        support = [*map(Goal, reader.claims(premise) + reader.claims(where)), *reader.defined]
        support += dict.fromkeys(reader.matrices.fitting)
        # An assumption says that its sides are defined, but our derivative may still be wrong
        # at a kink. An earlier step was shown to be smooth.
        smooth = [] if isinstance(condition, Statement) else reader.smooth
        needs = *guards, *support, *smooth, *reader.possible
        if any(ANY_OUTCOME in part.free for part in terms) or any(
            ANY_OUTCOME in g.free for g in needs
        ):
            countable = all(variable.integer for variable in every)
            require(countable, "what holds almost surely cannot be assumed for every real number")
            return Assumption(kind, (*every, ANY_OUTCOME), needs, terms, signs, given)
        return Assumption(kind, every, needs, terms, signs, given)

    def listed(variables: Sequence[Random]) -> Term:
        return multiply(map(reader.term, variables))

    if isinstance(condition, language.Law):
        stated = condition.variable.kind != "any"
        require(stated, "a Law needs a variable that is declared 'continuous' or 'discrete'")
        terms = *map(reader.term, condition.args[:2]), listed(condition.given)
        found = [assumed("law", *terms, where=condition.where)]
        reader.outcome, reader.smooth = ANY_OUTCOME.term, []
        if all(variable.integer for variable in every) and not premise.has(Random):
            found += moment_reading.distribution(reader, condition, assumed("claim"))
    elif isinstance(condition, language.Independent):
        found = [assumed("independent", *map(listed, condition.args[:3]), where=condition.where)]
    elif isinstance(condition, language.MutuallyIndependent):
        conditions = listed(condition.given)
        require(not condition.given.has(condition.index), "what is given depends on the index")
        for variable in condition.variables:
            own = [u for u in variable.indices if u.is_Symbol and not condition.given.has(u)]
            plain = all(_signs(u) == ANY and _only_signs(u) and own.count(u) == 1 for u in own)
            require(plain, "the subscripts of {} must be distinct plain indices", variable.name)
            reader.bound |= {u: INDEX if u == condition.index else OTHER for u in own}
        names = [variable.name for variable in condition.variables]
        require(len(set(names)) == len(names), "a random variable is listed twice")
        kinds = ("mutual", "identical") if isinstance(condition, language.IID) else ("mutual",)
        found = [assumed(kind, listed(condition.variables), conditions) for kind in kinds]
    elif moment_reading.is_equation(condition):
        found = [assumed("equation", *map(reader.term, condition.args))]
        reader.outcome, reader.smooth = ANY_OUTCOME.term, []
        found.append(assumed("claim", *map(reader.term, condition.args), signs=ZERO))
    else:
        earlier, reader.outcome = isinstance(condition, Statement), ANY_OUTCOME.term
        claims = [reader.statement(condition)] if earlier else reader.claims(condition)
        # Both sides of a relation are defined, so the integrals in them converge.
        defined = reader.defined[:] if earlier or isinstance(condition, Relational) else []
        found = [assumed("claim", c.left, c.right, signs=c.signs) for c in claims or [equal(0, 0)]]
        for claim, hypotheses, fresh in dict.fromkeys(defined):
            if claim.left.atom and claim.left.atom.head in CONVERGENCE:
                where = (*found[0].guards, *map(Goal, hypotheses))
                terms = claim.left, claim.right
                found.append(Assumption("claim", found[0].every + fresh, where, terms, ZERO, given))
    return found, reader.declared, reader.names


def _signs(thing: Any) -> int:
    excluded = (thing.is_negative, NEG), (thing.is_zero, ZERO), (thing.is_positive, POS)
    return sum(sign for possible, sign in excluded if possible is not False)


def _only_signs(symbol: sp.Symbol) -> bool:
    if not language.is_whole(symbol):
        return symbol.is_rational is None and symbol.is_integer is None
    return symbol.is_zero or (
        symbol.is_even is None and not symbol.is_composite and not symbol.is_prime
    )


class _Reader:
    def __init__(self, primed: frozenset = frozenset()) -> None:
        self.primed = primed
        self.bound: dict[sp.Symbol, Term] = {}
        self.place = Goal(equal(0, 0))  # the ranges and branches around the current position
        self.varying: frozenset[Atom] = frozenset()
        self.defined: list[Goal] = []
        self.smooth: list[Goal] = []
        self.declared: dict[Assumption, None] = {}
        self.names: dict[str, Any] = {}
        self.possible: list[Goal] = []  # that the events which a moment is given can happen
        # At which a random variable has its value. With None it stands for itself, as in a law.
        self.outcome: Term | None = OUTCOME.term
        self.averaging = False  # whether this is inside a moment
        self.given: Term | None = None  # the conditions of the density being read
        self.matrices = MatrixReader(self)

    def statement(self, statement: Statement) -> Claim:
        sides = statement.lhs, statement.rhs
        if not any(isinstance(side, Optimum) for side in sides):
            claim = self.matrices.relation(sides[0], SIGNS[statement.relation], sides[1])
        else:
            require(all(isinstance(s, Optimum) for s in sides), "only one side is an optimum")
            require(statement.relation == "==", "optima can only be equal")
            require({*sides[0].over} == {*sides[1].over}, "the optima have different parameters")
            claim = equal(*map(self.ranking, sides))
            moves = any(a.is_second for a in claim.left.free | claim.right.free)
            require(moves, "neither objective depends on what is optimised")
        return claim

    def ranking(self, optimum: Optimum) -> Term:
        entries = [parameter for parameter in optimum.over if isinstance(parameter, sp.Indexed)]
        require(not entries, "an optimum runs over a whole array, such as w, not one entry")
        for parameter in optimum.over:
            self.note(parameter)
        self.primed = frozenset()
        first, goals = self.term(optimum.objective), (len(self.defined), len(self.smooth))
        self.primed = frozenset(optimum.over)
        second = self.term(optimum.objective)
        # These are the same goals, renamed. What is not proved must be granted for both.
        for listed, start in zip((self.defined, self.smooth), goals, strict=True):
            listed[start:] = filter(is_taken_for_granted, listed[start:])
        return make("order", first, second) * (1 if isinstance(optimum, language.ArgMax) else -1)

    def need(self, term: Term, signs: int, *when: Claim) -> Term:
        hypotheses = self.place.hypotheses + when
        self.defined.append(Goal(Claim(term, signs), hypotheses, self.place.fresh))
        return term

    @contextmanager
    def inside(self, *hypotheses: Claim) -> Iterator[None]:
        place, bound = self.place, dict(self.bound)
        self.place = place._replace(hypotheses=place.hypotheses + hypotheses)
        yield
        self.place, self.bound = place, bound

    def variable(self, symbol: Any, integer: bool, tag: str = "local") -> Atom:
        """Bind a symbol until the enclosing `inside` ends."""
        require(isinstance(symbol, sp.Symbol), "{} cannot be a bound variable", symbol)
        if not isinstance(symbol, sp.Dummy):
            self.note(symbol)
        depth = len(self.bound) if tag == "every" else len(self.place.fresh)
        variable = leaf("var", Name(f"{symbol.name}#{depth}", integer, tag))
        self.bound[symbol] = variable.term
        if tag != "every":
            self.place = self.place._replace(fresh=(*self.place.fresh, variable))
        return variable

    def note(self, thing: Any) -> None:
        same = self.names.setdefault(thing.name, thing) == thing
        require(same, f"two different symbols are both named {thing.name}")

    def named(self, thing: Any, sample: Any, arity: int = 0) -> Term:
        """A free symbol, array or function; `sample` is one of its values."""
        self.note(thing)
        require(sample.is_real, f"{thing.name} is not known to be real: declare it with real=True")
        name = Name(thing.name, bool(sample.is_integer), SECOND if thing in self.primed else "")
        base = leaf("var" if isinstance(thing, sp.Symbol) else "map", name).term
        if _signs(sample) != ANY and (arity or isinstance(thing, sp.Symbol)):
            every = tuple(leaf("var", Name(f"#{n}", False, "every")) for n in range(arity))
            value = make("apply", base, *(v.term for v in every), label=()) if arity else base
            source = Declared(thing.name, _signs(sample))
            self.declared[
                Assumption("claim", every, (), (value, lift(0)), source.signs, source)
            ] = None
        return base

    def factor(self, expression: sp.Expr) -> Term:
        return make("group", self.term(expression))

    def argument(self, expression: sp.Expr) -> Term:
        if shape_of(expression):
            return self.matrices.argument(expression)
        whole = isinstance(expression, sp.IndexedBase)
        return self.named(expression, expression) if whole else self.term(expression)

    def integer(self, expression: sp.Expr) -> Term:
        term = self.term(expression)
        is_count = isinstance(expression, Random) and expression.kind == "discrete"
        require(term.integer or is_count, "{} is not known to be an integer", expression)
        return term

    def term(self, e: Any) -> Term:
        if isinstance(e, sp.Rational):
            return lift(Fraction(int(e.p), int(e.q)))
        if isinstance(e, sp.Float):
            exact = language.typed_value(e)
            require(exact is not None, "the float {} has been rounded: use Rational", float(e))
            return self.term(exact)
        if isinstance(e, sp.Symbol):
            return self.bound[e] if e in self.bound else self.named(e, e)
        if isinstance(e, sp.Indexed):
            require(isinstance(e.base, sp.IndexedBase), "{} is not an IndexedBase", e.base)
            base = self.named(e.base, e.base, len(e.indices))
            return make("apply", base, *map(self.integer, e.indices), label=())
        if isinstance(e, AppliedUndef):
            base = self.named(e.func, e, len(e.args))
            return make("apply", base, *map(self.argument, e.args), label=())
        if isinstance(e, Random):
            return self.value(e)
        if isinstance(e, language.Defined):
            return self.term(e.expansion)
        if is_of_matrices(e):
            return self.matrices.number(e)
        if type(e) in _STRUCTURES:
            return _STRUCTURES[type(e)](self, e)
        require(not isinstance(e, sp.IndexedBase), "the array {} needs a subscript", e)
        require(e.args or type(e) in _FUNCTIONS, "{} is not a single finite real number", e)
        require_supported(
            type(e) in _FUNCTIONS, "the function {} is not supported", type(e).__name__
        )
        return _FUNCTIONS[type(e)](self, *map(self.term, e.args))

    def value(self, e: Random) -> Term:
        """Within p(... | X = x), X is x. Elsewhere it is its value at the outcome."""
        variable = self.random(e)
        if self.given is not None:
            require(not self.varying, "a given variable is differentiated")
            if (known := values_of(self.given).get(variable.atoms[0])) is not None:
                return known
            require(self.averaging, "a value mentions a random variable that is not given")
        return variable if self.outcome is None else value_at(variable, self.outcome)

    def random(self, e: Random) -> Term:
        self.note(Random(e.name, e.kind))
        base = leaf("random", Name(e.name, False, e.kind)).term
        slots = {u: slot for u, slot in self.bound.items() if slot in (INDEX, OTHER)}
        at = [slots.get(u) or self.integer(u) for u in e.indices]
        return make("apply", base, *at, label=()) if at else base

    def inverse(self, u: Term) -> Term:
        return make("inv", self.need(u, NONZERO))

    def primitive(self, u: Term, head: str) -> Term:
        domain = PRIMITIVES[head].domain
        return make(head, u if domain == ANY else self.need(u, domain))

    def log(self, u: Term) -> Term:
        return self.primitive(u, "log")

    def gamma(self, u: Term) -> Term:
        return self.primitive(u, "gamma")

    def power(self, base: Term, exponent: Term) -> Term:
        n = exponent.number
        if type(n) is int:
            return make("group", base) ** n if n >= 0 else self.inverse(base) ** -n
        if not exponent.integer:
            self.need(base, NONNEG if self.varying.isdisjoint(base.free) else POS)
        self.need(base, NONZERO, Claim(exponent, NEG))
        return make("pow", base, exponent)

    def binomial(self, n: Term, k: Term) -> Term:
        if type(k.number) is int and 0 <= k.number <= MAX_ORDER:
            return multiply(make("group", (n - j) * Fraction(1, j + 1)) for j in range(k.number))
        return self.gamma_ratio(n + 1, k + 1, n - k + 1)

    def gamma_ratio(self, top: Term, *bottom: Term) -> Term:
        """Binomials and rising factorials exist elsewhere too, but equal this only for top > 0."""
        ratio = make("gamma", top) * multiply(make("inv", make("gamma", u)) for u in bottom)
        return self.exact([Goal(Claim(top, POS))], ratio)

    def polygamma(self, n: Term, u: Term) -> Term:
        require(n.number in range(MAX_ORDER), "polygamma's order must be below {}", MAX_ORDER)
        return make("polygamma", self.need(u, POS), label=n.number)

    def harmonic(self, n: Term, *order: Term) -> Term:
        require_supported(not order, "harmonic numbers of a higher order are not supported")
        return self.polygamma(lift(0), n + 1) - make("polygamma", 1, label=0)

    def ranged(self, head: str, limits: Sequence[Any], body: Callable[[], Term]) -> Term:
        """The first limits are the innermost, as in SymPy."""
        if not limits:
            return body()
        symbol, low, high = limits[-1]
        if head == "sum" and high is sp.oo and not low.is_infinite:
            return self.total(limits[-1], lambda: self.ranged(head, limits[:-1], body), whole=True)
        require_supported(not (low.is_infinite or high.is_infinite), "this range is not supported")
        require(_only_signs(symbol), "an index may declare its sign, and no more")
        low, high = self.integer(low), self.integer(high)
        self.need(in_order(low, high).gap, NONNEG)
        with self.inside():
            index = self.variable(symbol, True)
            with self.inside(*within(index, low, high)):
                self.need(index.term, _signs(symbol))  # SymPy may already have relied on it
                return bind(head, index, low, high, self.ranged(head, limits[:-1], body))

    def claims(self, condition: Any) -> list[Claim]:
        if isinstance(condition, Relational):
            return [self.matrices.relation(condition.lhs, SIGNS[condition.rel_op], condition.rhs)]
        if named := property_of(condition):
            return self.matrices.claims(*named)
        if isinstance(condition, sp.And):
            return [claim for part in condition.args for claim in self.claims(part)]
        return [] if condition is sp.true else [Claim(self.indicator(condition), POS)]

    def indicator(self, condition: Any, holds: bool = True) -> Term:
        """1 where the condition's truth is `holds`, and 0 elsewhere."""
        if isinstance(condition, Relational):
            (claim,) = self.claims(condition)
            return make("test", claim.gap, label=claim.signs if holds else ANY - claim.signs)
        if property_of(condition):
            met = multiply(make("test", c.gap, label=c.signs) for c in self.claims(condition))
            return met if holds else make("group", 1 - met)
        if isinstance(condition, sp.Implies):
            premise, conclusion = condition.args
            return self.indicator(sp.Or(sp.Not(premise), conclusion, evaluate=False), holds)
        if isinstance(condition, sp.Not):
            return self.indicator(condition.args[0], not holds)
        if condition in (sp.true, sp.false):
            return lift(int(bool(condition) == holds))
        require_supported(
            isinstance(condition, sp.And | sp.Or), "{} is not a supported condition", condition
        )
        every = isinstance(condition, sp.And)
        unanimous = multiply(self.indicator(part, every) for part in condition.args)
        return unanimous if holds == every else make("group", 1 - unanimous)

    def holding(self, indicator: Term) -> list[Claim]:
        return _holding(indicator)

    def piecewise(self, e: sp.Piecewise) -> Term:
        branches, reached = [], lift(1)
        for value, condition in e.args:
            with self.inside(*_holding(reached)):
                taken = reached * self.indicator(condition)
                reached *= self.indicator(condition, False)
            with self.inside(*_holding(taken)):
                branches.append(taken * self.factor(value))
        require(
            self.varying.isdisjoint(reached.free), "a differentiated Piecewise needs a last case"
        )
        self.need(reached, ZERO)
        return add(branches)

    def exact(self, goals: list[Goal], value: Term) -> Term:
        _, hypotheses, fresh = self.place
        self.smooth += [Goal(g.claim, hypotheses + g.hypotheses, fresh + g.fresh) for g in goals]
        return value

    def derivative(self, e: sp.Derivative, body: Any = None, entries: Sequence[Atom] = ()) -> Term:
        """For one entry of a matrix, `body` reads what is differentiated by these `entries`."""
        variables: list[Atom] = []
        outer, chosen = self.varying, iter(entries)
        for by, count in e.variable_count:
            require(count in range(MAX_ORDER), "a derivative's order must be below {}", MAX_ORDER)
            if isinstance(by, sp.Symbol | sp.Indexed):
                variables += self.term(by).atoms * int(count)
            elif entries and shape_of(by):
                variables += islice(chosen, int(count))
            else:
                variables += [self.matrices.variable(by)] * int(count)
        self.varying = outer.union(*(variable.free for variable in variables))
        term, self.varying = body() if body else self.term(e.expr), outer
        for variable in dict.fromkeys(variables[1:]):
            # A kink can vanish from a first derivative, and still spoil a mixed one.
            self.exact(*differentiate(term, variable, term.free | {*self.place.fresh}))
        for variable in variables:
            require(
                outer.isdisjoint(a for u in variable.args[1:] for a in u.free), "a moving entry"
            )
            term = self.exact(*differentiate(term, variable, term.free | {*self.place.fresh}))
        return term

    def at_point(self, e: sp.Subs) -> Term:
        points = list(map(self.term, e.point))
        require(all(self.varying.isdisjoint(u.free) for u in points), "Subs inside a derivative")
        with self.inside():
            values = {self.variable(v, False): u for v, u in zip(e.variables, points, strict=True)}
            with self.inside(*(equal(v.term, u) for v, u in values.items())):
                for symbol, variable in zip(e.variables, values, strict=True):
                    require(not symbol.is_integer, "{} is an integer", symbol)
                    self.need(variable.term, _signs(symbol))
                return substitute(self.term(e.expr), values)

    def integral(self, limits: Sequence[Any], body: Callable[[], Term]) -> Term:
        if not limits:
            return body()
        return self.total(limits[-1], lambda: self.integral(limits[:-1], body), whole=False)

    def total(self, limit: Any, body: Callable[[], Term], *, whole: bool) -> Term:
        """One integral, or if `whole` one series."""
        symbol, *ends = limit
        require_supported(len(ends) == 2, "an integral needs both its limits")
        plain = _only_signs(symbol) if whole else symbol.is_rational is None and not symbol.is_zero
        require(plain, "{} is declared to leave out part of the range", symbol)
        sign = -1 if not whole and (ends[0] is sp.oo or ends[1] is -sp.oo) else 1
        read = self.integer if whole else self.term
        pairs = zip(ends[::sign], (-sp.oo, sp.oo), strict=True)
        low, high = (None if end is infinity else read(end) for end, infinity in pairs)
        with self.inside():
            domain = Domain(self.variable(symbol, whole), low, high)
            for way in domain.either_way():
                with self.inside(*way.inside()):
                    # SymPy may already have relied on what the symbol declares.
                    if _signs(symbol) != ANY:
                        self.exact([Goal(Claim(domain.variable.term, _signs(symbol)))], lift(0))
                    integrand = body()
        self.defined.append(Goal(converges(domain, integrand), *self.place[1:]))
        if (double := absolutely(domain, integrand)) and is_taken_for_granted(Goal(double)):
            self.defined.append(Goal(double, *self.place[1:]))
        return total(domain, integrand) * sign

    def events(self, events: Sequence[language.Events]) -> Term:
        return multiply(
            make("event", self.random(e.variable), self.argument(e.value))
            if isinstance(e, language.Event)
            else self.ranged("each", [e.limits], lambda e=e: self.events(e.events))  # type: ignore[misc]
            for e in events
        )

    def density(self, e: language.Density) -> Term:
        require(self.given is None, "a density stands inside another")
        self.given = lift(1)
        self.given = conditions = self.events(e.conditions)
        targets, self.given = self.events(e.targets), None
        for claim in distinct(targets * conditions):
            self.need(claim.gap, claim.signs)
        self.need(joint(conditions), POS)
        return make("density", targets, conditions)


def _holding(indicator: Term) -> list[Claim]:
    """What is so where a product of indicators is 1."""
    if len(indicator.parts) != 1:
        return [Claim(indicator, POS)]
    tests = indicator.atoms
    return [Claim(a.args[0], a.label) if a.head == "test" else Claim(a.term, POS) for a in tests]


def _extreme(signs: int, first: Term, *others: Term) -> Term:
    for other in others:
        wins, loses = (make("test", other - first, label=s) for s in (signs, ANY - signs))
        first = wins * make("group", other) + loses * make("group", first)
    return first


def _exps(u: Term, sign: int) -> Term:
    return make("group", (make("exp", u) + make("exp", -u) * sign) * Fraction(1, 2))


_STRUCTURES: dict[type, Callable[[_Reader, Any], Term]] = {
    sp.Add: lambda r, e: add(map(r.term, e.args)),
    sp.Mul: lambda r, e: multiply(map(r.factor, e.args)),
    sp.Sum: lambda r, e: r.ranged("sum", e.limits, lambda: r.factor(e.function)),
    sp.Product: lambda r, e: r.ranged("prod", e.limits, lambda: r.term(e.function)),
    sp.Piecewise: _Reader.piecewise,
    sp.Derivative: _Reader.derivative,
    sp.Subs: _Reader.at_point,
    sp.Integral: lambda r, e: r.integral(e.limits, lambda: r.term(e.function)),
    language.Named: lambda r, e: r.term(e.value),
    **dict.fromkeys(language.Moment.__subclasses__(), moment_reading.moment),
    language.Density: _Reader.density,
    language.Likelihood: _Reader.density,
}

_HALF = lift(Fraction(1, 2))
_FUNCTIONS: dict[type, Callable[..., Term]] = {
    **{p.function: partial(_Reader.primitive, head=head) for head, p in PRIMITIVES.items()},
    type(sp.pi): lambda r: make("pi"),
    type(sp.E): lambda r: make("exp", 1),
    type(sp.EulerGamma): lambda r: -make("polygamma", 1, label=0),
    sp.UnevaluatedExpr: lambda r, u: u,
    sp.Pow: _Reader.power,
    sp.log: lambda r, u, *base: multiply([r.log(u), *(r.inverse(r.log(b)) for b in base)]),
    sp.sign: lambda r, u: make("test", u, label=POS) - make("test", u, label=NEG),
    sp.Heaviside: lambda r, u, at: make("test", u, label=POS) + at * make("test", u, label=ZERO),
    sp.KroneckerDelta: lambda r, a, b, *_: make("test", a - b, label=ZERO),
    sp.Max: lambda r, *us: _extreme(POS, *us),
    sp.Min: lambda r, *us: _extreme(NEG, *us),
    sp.floor: lambda r, u: make("floor", u),
    sp.ceiling: lambda r, u: -make("floor", -u),
    sp.Mod: lambda r, a, b: a - b * make("floor", a * r.inverse(b)),
    sp.sinh: lambda r, u: _exps(u, -1),
    sp.cosh: lambda r, u: _exps(u, 1),
    sp.tanh: lambda r, u: _exps(u, -1) * make("inv", _exps(u, 1)),
    sp.coth: lambda r, u: _exps(u, 1) * r.inverse(_exps(u, -1)),
    sp.sech: lambda r, u: make("inv", _exps(u, 1)),
    sp.atanh: lambda r, u: (r.log(1 + u) - r.log(1 - u)) * _HALF,
    sp.asinh: lambda r, u: make("log", u + make("pow", make("group", u) ** 2 + 1, _HALF)),
    sp.acosh: lambda r, u: make("log", u + r.power(u - 1, _HALF) * make("pow", u + 1, _HALF)),
    sp.tan: lambda r, u: make("sin", u) * r.inverse(make("cos", u)),
    sp.erfc: lambda r, u: 1 - make("erf", u),
    sp.loggamma: lambda r, u: make("log", r.gamma(u)),
    sp.factorial: lambda r, u: r.gamma(u + 1),
    sp.beta: lambda r, *us: (
        multiply(map(r.gamma, (us[0], us[-1]))) * make("inv", make("gamma", us[0] + us[-1]))
    ),
    sp.RisingFactorial: lambda r, u, n: r.gamma_ratio(u + n, u),
    sp.harmonic: _Reader.harmonic,
    sp.binomial: _Reader.binomial,
    sp.polygamma: _Reader.polygamma,
}
