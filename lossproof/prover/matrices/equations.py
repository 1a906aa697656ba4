"""Equations between matrices, as assumptions and as goals."""

from __future__ import annotations

from lossproof.kernel.logic import Fact
from lossproof.kernel.matrices import (
    MATRICES,
    OF_MATRICES,
    Word,
    Words,
    combination,
    difference,
    expand,
    product,
    shape,
    squared_norm,
)
from lossproof.kernel.terms import Atom, Term, make
from lossproof.prover.context import Schema, Scope
from lossproof.prover.facts import (
    cancel,
    chain,
    combine,
    congruence,
    flip,
    infer,
    replace,
    unknown_sign,
    value,
)
from lossproof.prover.matrices import determinants, letters, traces
from lossproof.prover.matrices.completion import completing
from lossproof.prover.matrices.reduction import Relations, reduced, solved, with_coefficients
from lossproof.prover.matrices.words import (
    add_up,
    alone,
    as_equation,
    base,
    is_letter,
    mentions,
    order,
    square_halves,
    turned,
    within,
)
from lossproof.prover.polynomials import NIL, ONE, inside

HEADS = (*MATRICES, *OF_MATRICES)


def step(scope: Scope, atom: Atom) -> Fact | None:
    """One rewrite of an atom with one of these `HEADS`."""
    if atom.head == "trace":
        return traces.step(scope, atom)
    if atom.head == "det":
        return determinants.step(scope, atom)
    fact: Fact | None
    if atom.head == "lowest":
        fact = within("lowest", reduced(scope, atom.args[0]))
    else:
        fact = letters.step(scope, atom) if is_letter(atom) else reduced(scope, atom.term)
    return fact if fact and fact.claim.gap else None


def adopt(scope: Scope, source: Schema) -> list[Schema]:
    """Keep an equation as a letter's rule, or else among words. Return what follows for signs."""
    fact = as_equation(source.fact) or source.fact
    source, gap = source._replace(fact=fact), difference(fact.claim.left, value(fact))
    general = gap.free.intersection(source.variables)
    if _names(scope, fact) and general <= fact.claim.left.free:
        scope.rules.append((((fact.claim.left.atoms[0], 1),), source))
        return []
    place = scope.assume(source.guards, source.variables) if source.guards else scope
    normal = _by_letters(place, gap)
    zero = add_up(value(normal), combination(shape(gap)), alone(fact), alone(normal, -1))
    words = expand(value(normal))
    word = _defined(words, fact)
    if word and word[0].head == "transpose" and (base(word[0]),) not in words.parts:
        zero, word = turned(zero), (base(word[0]),)
    rule = solved(place, zero, word) if word and general <= word[0].free else None
    if rule:
        scope.rules.append((((rule.word[0], 1),), source._replace(fact=rule.fact)))
        if rule.word[0].head == "matrix":
            return []
    signs = [] if source.variables else _both_ways(scope, zero, words)
    scope.word_equations.append(source)
    return signs


def _names(scope: Scope, fact: Fact) -> bool:
    """Whether the left side is a symbol that no rule leads back to from the right."""
    symbol = fact.claim.left.atoms[0]
    if symbol.head != "matrix":
        return False
    rules = [(head[0][0].free, value(rule.fact).free) for head, rule in scope.rules]
    reached = value(fact).free
    for _ in rules:
        reached = reached.union(*(right for left, right in rules if _share_a_name(left, reached)))
    replaced = (a.args[0] for head, _ in scope.rules for a, _ in head if a.head == "matrix")
    is_new = symbol.args[0] not in replaced
    return is_new and not symbol.args[0].free <= reached


def _share_a_name(first: frozenset[Atom], second: frozenset[Atom]) -> bool:
    return any(not leaf.integer for leaf in first & second)


def _by_letters(scope: Scope, matrix: Term) -> Fact:
    """The assumed relations between words include this one, so they are left out."""
    return Relations(scope).reduce(matrix)


def _defined(words: Words, fact: Fact) -> Word | None:
    """A symbol that stands only once, best the left side; or else the largest word if it is one."""

    def is_alone(word: Word) -> bool:
        name = base(word[0]).args[0].atoms[0]
        others = (mentions(u, name) for u in words.parts if u != word)
        return not any(others) and not any(name in c.free for c in words.parts.values())

    symbols = [word for word in words.parts if len(word) == 1 and base(word[0]).head == "matrix"]
    symbols.sort(key=lambda word: word[0].term != fact.claim.left)
    largest = max(words.parts, key=order, default=())
    is_turned = largest in symbols and largest[0].head == "transpose"
    return next(filter(is_alone, symbols), largest if is_turned else None)


def _both_ways(scope: Scope, zero: Fact, words: Words) -> list[Schema]:
    """From MN = I for square matrices: NM = I, M⁻¹ = N, and det M · det N = 1."""
    rule = solved(scope, zero) if len(words.parts) == 2 and () in words.parts else None
    halves = square_halves(rule.word) if rule and rule.rest == {(): ONE} else None
    if not (rule and halves):
        return []
    first, second = halves
    undoes = add_up(product(first, second), value(rule.fact), alone(rule.fact))
    one = chain(flip(infer("det_of_product", halves)), within("det", undoes))
    one = chain(one, scope.form(value(one)))
    scope.premises.strategy.adopt(scope, Schema(one))
    positive = combine(one.claim.left, NIL, (1, one))
    regular = cancel(make("det", first), unknown_sign(make("det", second)), positive)
    inverse = infer("inverse_unique", halves, [undoes])
    swapped = congruence(lambda u: product(u, first), inverse)
    swapped = chain(flip(swapped), infer("times_inverse", (first, True), [regular]))
    scope.word_equations += [Schema(swapped), Schema(inverse)]
    return [Schema(regular)]


def equal(scope: Scope, left: Term, right: Term, depth: int) -> Fact | None:
    if shape(left) != shape(right):
        return None
    normal = reduced(scope, difference(left, right))
    found = _by_coefficients(scope, value(normal), depth)
    if found is None and depth:
        rest, nothing = value(normal), combination(shape(left))
        found = (
            _by_multiplying(scope, rest, depth)
            or completing(scope, rest, lambda inner: _by_coefficients(inner, rest, 0))
            or _by_entries(scope, rest, nothing, depth)
            or (_by_distance(scope, rest, nothing, 1) if _has_norms(scope) else None)
        )
    return found and add_up(left, right, alone(normal), alone(found))


def _by_coefficients(scope: Scope, matrix: Term, depth: int) -> Fact | None:
    """matrix = 0."""
    normal = reduced(scope, matrix)
    words, zeros = expand(value(normal)), {}
    for word, c in words.parts.items():
        if c.number is not None or not (zero := scope.equal(c, NIL, depth=depth)):
            return None
        zeros[word] = zero
    return chain(normal, with_coefficients(words, zeros))


def _by_multiplying(scope: Scope, matrix: Term, depth: int) -> Fact | None:
    """Z = 0 if MZ = 0, for the one inverse M⁻¹ that is a whole term of Z."""
    words = expand(matrix)
    lone = [word[0] for word in words.parts if len(word) == 1 and word[0].head == "inverse"]
    inverse = max(lone, key=lambda a: a.key, default=None)
    undone = inverse and scope.attempt("times_inverse", inverse.args[0], True)
    if not inverse or not undone:
        return None
    cleared, nothing = product(inverse.args[0], matrix), combination(words[:2])
    zero = _by_coefficients(scope, cleared, 0) or _by_entries(scope, cleared, nothing, depth)
    cancelled = ((-c, (), undone, word) for word, c in words.parts.items())
    return zero and add_up(matrix, nothing, (1, (inverse,), zero, ()), *cancelled)


def _by_entries(scope: Scope, left: Term, right: Term, depth: int) -> Fact | None:
    assumed = (source.fact.claim.gap for source in scope.sources)
    has_entries = any(a.head in ("table", "unit") for a in inside(left, *assumed))
    if all(n.number for n in shape(left)) and (found := _by_distance(scope, left, right, depth)):
        return found
    return letters.entrywise(scope, left, right, depth) if has_entries else None


def _by_distance(scope: Scope, left: Term, right: Term, depth: int) -> Fact | None:
    zero = scope.equal(squared_norm(difference(left, right)), NIL, depth=depth)
    return zero and infer("norm_zero", (left, right), [zero])


def _has_norms(scope: Scope) -> bool:
    assumed = (source.fact.claim.gap for source in scope.sources)
    return any(a.head == "trace" for a in inside(*assumed))


def by_completion(scope: Scope, term: Term, depth: int) -> Fact | None:
    """term = 0, for a number in which matrices stand."""
    if not any(a.head in OF_MATRICES for a in inside(term)):
        return None
    return completing(scope, term, lambda inner: inner.equal(term, NIL, depth=0))


def by_writing_out(scope: Scope, term: Term, depth: int) -> Fact | None:
    """term = 0, entry by entry, where sizes are small numbers."""
    opened = {a: fact for a in term.atoms if (fact := traces.written_out(scope, a))}
    if not opened:
        return None
    rewritten = replace(term, opened)
    rest = scope.equal(value(rewritten), NIL, depth=depth)
    return rest and chain(rewritten, rest)
