"""From a derivation's entries to statements, with one meaning for each letter throughout."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from sympy import Derivative, Indexed, Le, Product, Sum, oo

from lossproof.checking.ambiguity import unfolded
from lossproof.checking.statements import as_claim, as_conditions, require_small
from lossproof.gating.confirming import confirm_definitions
from lossproof.gating.definitions import Definitions, unnamed
from lossproof.gating.dependence import doubts, unused_ties
from lossproof.gating.entries import Entry
from lossproof.gating.excuses import excuse
from lossproof.gating.letters import Letters, densities, each_of, is_group, subjects, variable_of
from lossproof.gating.lowering import DerivationLowering
from lossproof.gating.probability import FAMILIES, Exact, is_exact
from lossproof.kernel import TooLarge
from lossproof.language import Given, Named, Statement, scoping
from lossproof.language.matrices import AsMatrix
from lossproof.language.scoping import Symbols
from lossproof.proofreading.context.declarations import is_average, root
from lossproof.proofreading.context.misgivings import Misgivings
from lossproof.proofreading.judging.claims import INEQUALITIES
from lossproof.proofreading.modelling.dependence import at_two_points
from lossproof.proofreading.modelling.lowering import RELATIONS
from lossproof.proofreading.modelling.measures import STAND_IN
from lossproof.proofreading.modelling.models import Interpretation, model_of, renaming
from lossproof.proofreading.modelling.shapes import Misfit
from lossproof.proofreading.printing import show
from lossproof.proofreading.terms import (
    ONE,
    ZERO,
    bound_by,
    difference,
    free,
    kinds,
    name_of,
    names,
    parts,
    product,
    symbol,
)
from lossproof.readers.formulas import Unreadable
from lossproof.readers.syntax import Node

_SIGNS = {"+": "= const +"}
_SIDES = 4  # of an entry in the model: left, right, its clauses and a zero
_AS_FINITE_SUMS = (
    "its means and integrals are taken to exist, and its densities to be positive, "
    "and it is checked for every finite sum in their place"
)
_EXCHANGE = "a derivative is not taken inside an integral without limits, or inside such a mean"


@dataclass
class Translated:
    claim: Statement | None = None
    conditions: tuple[Any, ...] = ()
    may_refute: bool = True
    excuse: str = ""  # why a counterexample might not be one that the author allows
    ranges: tuple[Any, ...] = ()  # of the indices that are free in a step


@dataclass
class Translation:
    entries: list[Entry]
    definitions: Definitions
    letters: Letters
    misgivings: Misgivings
    statements: dict[Entry, Translated] = field(default_factory=dict)
    qualities: tuple[Given, ...] = ()  # what the prose says of matrices

    def run(self) -> None:
        for entry in self._live():
            self._unfold(entry)
        confirm_definitions(self.entries)
        for entry in self._live():
            self._restate(entry)
        live = self._live()
        declared = [s for entry in live for s in subjects(entry.sign, entry.sides)]
        given = (c.args for entry in live for c in entry.clauses if c.text == "given")
        declared += [variable for own in given for variable in own]
        equations = [e.sides for e in live if e.kind == "assumption" and e.sign == "="]
        models = [sides for sides in equations if sides[0].kind == "symbol"]
        self.letters.survey(_nodes(live), declared, models)
        for entry in (e for e in live if e.kind == "assumption" and e.scope is None):
            if (entry.sign, entry.sides[1], entry.clauses) == (">", ZERO, ()):
                self.letters.assumed_positive.add(entry.sides[0])
        self._follow_parameters(live)
        self._has_words = {entry: is_exact(_nodes([entry]), self.letters) for entry in live}
        if (model := self._fitting_model()) is None:
            return
        self._inherit_kinds()
        lowering, sides = DerivationLowering(model, self.letters), model.everything
        for at, entry in enumerate(self._live()):
            left, right, clauses, _ = sides[at * _SIDES :][:_SIDES]
            try:
                self.statements[entry] = self._translated(entry, lowering, left, right, clauses)
            # SymPy and the language refuse what has no meaning with these two.
            except (Misfit, TooLarge, TypeError, ValueError) as error:
                _give_up(entry, str(error))
        self.qualities = tuple(lowering.qualities)

    def _live(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.sides]

    def _unfold(self, entry: Entry) -> None:
        self.definitions.customs_used.clear()
        self.definitions.names_used = entry.names_used
        is_function = entry.kind == "definition" and not entry.restates
        held = [arg for arg in entry.sides[0].args[1:] if is_function and arg.kind == "symbol"]
        unfold = partial(self.definitions.unfolded, span=entry.span, now=entry.moment, held=held)
        entry.reading = f" {_SIGNS.get(entry.sign, entry.sign)} ".join(map(show, entry.sides))
        cause = self.misgivings.about_laws(entry.sides)
        try:
            entry.sides = tuple(map(unfold, entry.sides))
            entry.clauses = tuple(c.map(unfold) if c.text == "if" else c for c in entry.clauses)
            entry.caveats += [f"it uses {origin}" for origin in self.definitions.customs_used]
            if entry.kind == "step" and (doubt := next(self._doubts(entry), "")):
                return entry.leave_unknown(doubt)
        except Unreadable as fault:
            return entry.refuse(fault.cause)
        cause = cause or self.misgivings.about(entry.position, entry.sides, entry.varying)
        if cause and entry.kind == "step":
            return entry.refuse(cause)

    def _doubts(self, step: Entry) -> Iterator[str]:
        self.definitions.names_used = set()  # the step uses none of those that are looked into
        held = (entry.sides[0] for entry in self._live() if entry.sign == "held fixed")
        fixed, at = {root(s.text) for s in held}, self.entries.index(step)
        yield from doubts(step, self.definitions, self.letters.known, fixed)
        unused = [e for place, e in enumerate(self.entries) if place > at or e.kind == "skipped"]
        yield from unused_ties(step, unused, self.definitions, fixed)
        for since, letter in self.misgivings.widened:
            is_here = since <= step.position and any(letter in free(side) for side in step.sides)
            above = (e for e in self.entries[:at] if e.position < since and e.reaches(step))
            bounds = (e.sides for e in above if e.kind == "assumption" and e.sign in INEQUALITIES)
            if is_here and (self.letters.is_narrowed(letter) or any(letter in b for b in bounds)):
                yield (
                    f"the text lets {show(letter)} be any real number, and an assumption on it "
                    "cannot be withdrawn: begin a new `lossproof: derivation`"
                )

    def _restate(self, entry: Entry) -> None:
        """In the forms that the language has: a vector for a list, an equation for ∝."""
        value = unnamed(entry.sides[1])
        entry.sides = tuple(map(_with_vectors, entry.sides))
        member = (each_of(value) or [value])[0]
        is_events = is_group(member) or (is_group(value) and member.kind == "symbol")
        if entry.kind == "definition" and (is_events or value.kind == "optimum"):
            entry.sides = ()
        elif entry.varying:
            (left, left_too), (right, right_too) = (
                at_two_points(side, entry.varying, self.letters.known) for side in entry.sides
            )
            if entry.sign == "∝":
                entry.sides = product([left, right_too]), product([left_too, right])
            else:
                entry.sides = difference(left, left_too), difference(right, right_too)
            letters = ", ".join(name_of(letter) for letter in entry.varying)
            entry.caveats.append(f"its constant may depend on anything but {letters}")
            entry.sign = "="

    def _follow_parameters(self, live: Sequence[Entry]) -> None:
        """What is optimised over is the same in every line: θ holds the θ_j, and h_θ has a θ."""
        nodes, known = _nodes(live), self.letters.known
        optimised = dict.fromkeys(v for node in parts(nodes, "optimum") for v in bound_by(node))
        arrays = {s.text.partition("_#")[0]: s.text for s in parts(nodes, "symbol") if s.args}
        values = (event.args[0] for event in parts(nodes, "event"))
        whole = {
            variable: symbol(arrays[variable.text])
            for variable in (*optimised, *(value for value in values if value.text.islower()))
            if variable.kind == "symbol"
            and variable.text in arrays
            and variable.text not in known.matrices
        }
        variables = [whole.get(variable, variable) for variable in optimised]

        def followed(node: Node) -> Node:
            return at_two_points(renaming(node, whole), variables, known)[0]

        for entry in live:
            entry.sides = tuple(map(followed, entry.sides))
            entry.clauses = tuple(map(followed, entry.clauses))

    def _fitting_model(self) -> Interpretation | None:
        """An entry whose shapes do not fit with those above it is given up."""
        while live := self._live():
            if isinstance(model := self._attempt(live), Interpretation):
                return model
            starts = [live[:count] for count in range(1, len(live) + 1)]
            first = starts[bisect_left(starts, True, hi=len(live) - 1, key=self._misfits)]
            _give_up(first[-1], str(self._attempt(first)))
        return None

    def _misfits(self, entries: Sequence[Entry]) -> bool:
        return isinstance(self._attempt(entries), Misfit)

    def _attempt(self, entries: Sequence[Entry]) -> Interpretation | Misfit:
        try:
            return self._model(entries)
        except Misfit as misfit:
            return misfit

    def _model(self, entries: Sequence[Entry]) -> Interpretation:
        self._exact = {e: Exact(e, self.letters, has_words=self._has_words[e]) for e in entries}

        def exactly(sides: Sequence[Node]) -> list[Node]:
            each = (sides[at : at + _SIDES - 1] for at in range(0, len(sides), _SIDES))
            converted = map(Exact.sides, self._exact.values(), *zip(*each, strict=True))
            return [side for own in converted for side in own]

        equations: list[Sequence[Node]] = []
        for entry in entries:
            is_alike = entry.sign in RELATIONS and "optimum" not in kinds(entry.sides[0])
            equations.append(entry.sides if is_alike else (Node("apart", "", entry.sides), ZERO))
            equations.append((Node("clauses", "", entry.clauses), ZERO))
        model = model_of(equations, self.letters.known, keep_integrals=True, exactly=exactly)
        if fault := model.doubt or model.misfit:
            raise Misfit(fault)
        return model

    def _inherit_kinds(self) -> None:
        """A variable that has a density, and is a function of a continuous one, is continuous."""
        live, kinds_of = self._live(), self.letters.kinds
        with_density = {variable_of(c.args[1].text) for c in densities(_nodes(live))}
        for entry in (e for e in live if e.kind == "assumption" and e.sign == "="):
            output, inputs = name_of(entry.sides[0]), parts(entry.sides[1:], "symbol")
            if output and variable_of(output) in with_density - kinds_of.keys():
                drawn = (self.letters.random_variable(s.text, is_modelled=True) for s in inputs)
                if "continuous" in (kinds_of.get(name or "") for name in drawn):
                    kinds_of[variable_of(output)] = "continuous"
                    entry.caveats.append(f"{variable_of(output)} is taken to be continuous")

    def _translated(
        self, entry: Entry, lowering: DerivationLowering, left: Node, right: Node, clauses: Node
    ) -> Translated:
        operands = (part for side in entry.sides for part in unnamed(side).args)
        if entry.kind == "step" and any(parts(operands, "optimum")):
            entry.note = "an optimum is checked only where it is a whole side"
            return Translated()
        found = Translated(may_refute=not _has_stand_ins([left, right]))
        found.may_refute &= not self.misgivings.excuses(entry.position, entry.sides)
        found.may_refute &= not self.definitions.has_gap(entry.sides)
        if not self._has_words[entry]:
            inside = [node.args[1] for node in parts(entry.sides, "derivative")]
            if any(n.text != "sum" for n in parts(inside, "over", "expect")):
                raise Misfit(_EXCHANGE)
            loose = parts(entry.sides, "over", "expect", "apply")
            if any(densities(entry.sides)) or any(
                is_average(n) or n.text == "integral" for n in loose
            ):
                entry.caveats.append(_AS_FINITE_SUMS)
                found.may_refute = False
        entry.caveats += self._exact[entry].notes()
        if entry.kind == "assumption":
            found.conditions = as_conditions([lowering.assumption(entry, left, right, clauses)])
            require_small(*found.conditions)
            return found
        lhs, rhs = lowering.value(left), lowering.value(right)
        if (
            entry.kind == "definition"
            and isinstance(lhs, AsMatrix)
            and isinstance(lhs.value, Named)
        ):
            lhs = lhs.value
        claim = as_claim(lhs, rhs, RELATIONS[entry.sign])
        require_small(claim.lhs, claim.rhs)
        # As a set, so that SymPy does not try to compare a number with a tree.
        if entry.restates and len({unfolded(claim.lhs), unfolded(claim.rhs)}) > 1:
            entry.kind = "step"
        if entry.kind == "step" or entry.restates or claim.lhs != claim.rhs:
            found.claim = Statement(claim.lhs, claim.relation, claim.rhs, where_defined=True)
            found.excuse = excuse(entry, self.entries) if entry.kind == "step" else ""
            found.ranges = tuple(_ranges(claim)) if entry.kind == "step" else ()
        return found


def _has_stand_ins(sides: Sequence[Node]) -> bool:
    """h may be an entropy, but one of values is any function."""
    found = {name for side in sides for name in names(side) if STAND_IN in name}
    return any(root(name) != STAND_IN + "h" for name in found)


def _with_vectors(node: Node) -> Node:
    """(f(x_i))_{i=1}^N is a column, unless it lists outcomes or chances."""
    if node.kind == "event" or FAMILIES.get(name_of(node)) == "Categorical":
        return node
    if (ranged := each_of(node)) and ranged[2] == ONE and not is_group(ranged[0]):
        entries = Node("entries", "", (ranged[1], _with_vectors(ranged[0])))
        return Node("shaped", "", (entries, ranged[3], ONE), node.span)
    return node.map(_with_vectors)


def _ranges(claim: Statement) -> Iterator[Any]:
    """In ∂/∂z_i of a sum over z_1 to z_K, the i is one of 1 to K."""
    everything, limits = list(scoping.parts(claim.lhs, claim.rhs)), dict[Any, set]()
    for total in (node for node in everything if isinstance(node, Sum | Product)):
        for entry in total.args[0].atoms(Indexed):
            for place, index in enumerate(entry.indices):
                own = {tuple(ends) for variable, *ends in total.args[1:] if variable == index}
                limits.setdefault((entry.base, place), set()).update(own)
    loose, found = Symbols(claim.lhs, claim.rhs).free, dict[Any, set]()
    for variable in (node.args[1][0] for node in everything if isinstance(node, Derivative)):
        for place, index in enumerate(variable.indices if isinstance(variable, Indexed) else ()):
            if index in loose:
                found.setdefault(index, set()).update(limits.get((variable.base, place), ()))
    for index, ((low, high), *others) in ((i, sorted(e, key=str)) for i, e in found.items() if e):
        if not others and Symbols(low, high).free.keys() <= loose.keys() - {index}:
            yield from (
                Le(a, b, evaluate=False) for a, b in ((low, index), (index, high)) if b != oo
            )


def _nodes(entries: Sequence[Entry]) -> list[Node]:
    return [node for entry in entries for node in (*entry.sides, *entry.clauses)]


def _give_up(entry: Entry, cause: str) -> None:
    """A definition is shown as it was written. The steps that use it answer for it."""
    if entry.kind == "definition" and not entry.restates:
        entry.sides = ()
    else:
        claim = entry.claim if entry.kind == "step" else None  # it may yet be read on its own
        entry.refuse(cause)
        entry.kind, entry.claim = "skipped" if entry.is_optional else entry.kind, claim
