"""A document's trees in lossproof's language, with its names, its optima and its probability."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import sympy as sp

from lossproof import language
from lossproof.gating.entries import Entry
from lossproof.gating.letters import Letters
from lossproof.language.matrices import AsMatrix, PositiveSemidefinite, shape_of
from lossproof.language.moments import taken_under
from lossproof.language.scoping import Symbols, substituted
from lossproof.proofreading.context.declarations import root
from lossproof.proofreading.context.sorts import stem
from lossproof.proofreading.modelling.lowering import RELATIONS, Lowering
from lossproof.proofreading.modelling.measures import STAND_IN
from lossproof.proofreading.modelling.models import Interpretation
from lossproof.proofreading.modelling.shapes import Misfit
from lossproof.proofreading.printing import show
from lossproof.proofreading.reading.membership import Membership
from lossproof.proofreading.terms import parts
from lossproof.readers.syntax import Node

_OPTIMA = {"argmax": language.ArgMax, "argmin": language.ArgMin}
_QUALITIES = {
    "held fixed": language.Fixed,
    "invertible": sp.Q.invertible,
    "positive definite": sp.Q.positive_definite,
    "positive semidefinite": PositiveSemidefinite,
    "symmetric": sp.Q.symmetric,
}
_ALL_INDEPENDENT = {"i.i.d.": language.IID, "independent": language.MutuallyIndependent}


class DerivationLowering(Lowering):
    def __init__(self, model: Interpretation, letters: Letters) -> None:
        super().__init__(model)
        self.letters = letters
        for node in parts(model.everything, "random"):
            self.name(node.text, "random")  # so that no symbol takes its name
        self._arrays = {
            node.text
            for node in parts(model.everything, "symbol")
            if {index.kind for index in node.args} != {"number"}
        }
        # A letter that is also a variable somewhere cannot bear a name.
        self._values_of_names: dict[str, Any] = dict.fromkeys(
            root(node.text) for node in parts(model.everything, "symbol")
        )

    def facts(self, text: str) -> dict[str, bool]:
        """What is declared of a sign outweighs what its uses suggest."""
        declared = self.letters.facts.get(stem(text).removeprefix(STAND_IN))
        said = declared or Membership(sign="positive" if self.model.is_positive(text) else "")
        is_whole = said.is_whole or text in self.letters.whole or self.model.is_whole(text)
        return dict.fromkeys(filter(None, ("integer" if is_whole else "real", said.sign)), True)

    def named(self, node: Node) -> Any:
        if node.kind == "symbol" and "#" in node.text and not node.args:  # all of an array
            name = self.name(node.text, node.text.count("#"))
            return sp.IndexedBase(name, **self.facts(node.text))
        if node.kind == "symbol" and node.args and node.text not in self._arrays:  # as x₀ is
            sign = {"positive": True} if self.letters.is_positive(node) else {}
            return sp.Symbol(self.name(show(node)), **self.facts(node.text) | sign)
        return super().named(node)

    def builtin(self, name: str, *values: Any) -> Any:
        if name in ("sigmoid", "softplus"):
            return getattr(language, name)(*values)
        return super().builtin(name, *values)

    def _lowered(self, node: Node) -> Any:
        text, args, value = node.text, node.args, self.value
        match node.kind:
            case "pos" if text:
                return self.with_name(text, value(args[0]))
            case "pow" if not shape_of(value(args[0])):
                return sp.Pow(*map(value, args), evaluate=False)
            case "cells":
                return tuple(map(value, args))
            case "compare":
                return sp.Rel(*map(value, args), RELATIONS[text], evaluate=False)
            case "best":
                return _OPTIMA[text](value(args[1]), *value(args[0]))
            case "random":
                return language.Random(text, self.letters.kinds.get(text, "any"), *map(value, args))
            case "shaped" if args[0].kind == "random":
                return language.RandomMatrix(*map(value, args))
            case "shaped" if args[0].kind == "entries":
                index, entry = map(value, args[0].args)  # a matrix counts its rows from 0
                column = sp.Symbol(self.name("column", "entry"), integer=True)
                table = sp.Lambda((index, column), substituted(entry, {index: index + 1}))
                return sp.FunctionMatrix(*map(value, args[1:]), table)
            case "outcome":
                return language.Event(*map(value, args))
            case "group":
                return language.Group(text, *map(value, args))
            case "each":
                return language.Each(value(args[0]), map(value, args[1:]))
            case "density":
                found = language.Density(*(sp.Tuple(*value(side)) for side in args))
                return found if text == "p" else language.Measure(text).own(found)
            case "moment":
                return getattr(language, text)(*map(value, args))
            case "under":
                measure, found = language.Measure(text), value(args[0])
                is_moment = args[0].kind == "moment"
                return taken_under(measure, found) if is_moment else measure.of(found)
            case "family" if not text:
                return value(args[0]).density(value(args[1]))
            case "family":
                return getattr(language, text)(*map(value, args))
            case "divergence":
                return language.KL(*map(value, args))
        return super()._lowered(node)

    def with_name(self, text: str, value: Any) -> Any:
        """A name is for one value."""
        if not isinstance(value, sp.Expr) or self._values_of_names.setdefault(text, value) != value:
            return value
        found = language.Named(text, value)
        return AsMatrix(found) if shape_of(value) else found

    def assumption(self, entry: Entry, left: Node, right: Node, clauses: Node) -> Any:
        def listed(keyword: str) -> list[Any]:
            own = (clause for clause in clauses.args if clause.text == keyword)
            return [self.value(part) for clause in own for part in clause.args]

        guards, given = listed("if"), listed("given")
        if listed("where") or any(not isinstance(guard, sp.Rel) for guard in guards):
            raise Misfit("a clause of this assumption states no condition")
        where, sign = sp.And(*guards), entry.sign
        if left.kind == "law":
            variable, *known = map(self.value, left.args)
            found = language.Law(variable, self.value(right), known, where)
            found = found if left.text == "p" else language.Measure(left.text).of(found)
        elif sign == "⊥":
            (first, _), (second, known) = self.value(left), self.value(right)
            found = language.Independent(first, second, (*known, *given), where)
        elif guards and (sign == "∼" or sign in _ALL_INDEPENDENT):
            raise Misfit("a law or an independence cannot have a condition")
        elif sign == "∼":
            (variable, *others), known = self.value(left)
            if others:
                raise Misfit("a law is of one variable")
            found = language.Law(variable, self.value(right), (*known, *given))
        elif sign in _ALL_INDEPENDENT:
            variables, known = self.value(left)
            over = listed("over") or variables[0].indices
            if not over and sign == "independent":
                raise Misfit("write that two variables are independent as `X \\perp Y`")
            if len(over) != 1 or not isinstance(over[0], sp.Symbol):
                raise Misfit(f"say over which index they are {sign}: \\text{{ {sign} over }} i")
            found = _ALL_INDEPENDENT[sign](variables, over[0], (*known, *given))
        elif given:
            raise Misfit("only a law or an independence can be given something")
        else:
            found = self.relation(sign, left, right)
            found = sp.Implies(where, found, evaluate=False) if guards else found
        for clause in (clause for clause in clauses.args if clause.text == "under"):
            found = language.Measure(clause.args[0].text).of(found)
        running = (i for i in map(self.value, entry.general) if i in Symbols(found).subscripts)
        every = list(dict.fromkeys(_general([*listed("every"), *running], found)))
        return language.ForAll(every, found) if every else found

    def relation(self, sign: str, left: Node, right: Node) -> Any:
        if sign in _QUALITIES:
            return _QUALITIES[sign](self.value(left))
        return sp.Rel(self.value(left), self.value(right), RELATIONS[sign], evaluate=False)


def _general(variables: list[Any], condition: Any) -> Iterator[sp.Symbol]:
    for variable in variables:
        if not isinstance(variable, sp.Symbol):
            raise Misfit("“for every” must be followed by plain letters")
        if condition.has(variable):
            yield variable
