"""The lines that a document has given so far, and how a definition or an assumption joins them."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace

from lossproof.gating.definitions import Definitions, parameters
from lossproof.gating.entries import Entry, Standing
from lossproof.gating.history import History
from lossproof.gating.letters import HAS_MEANING, Letters
from lossproof.proofreading.context import prose
from lossproof.proofreading.context.contents import Contents, Passage
from lossproof.proofreading.context.in_force import Context
from lossproof.proofreading.context.laws import moments
from lossproof.proofreading.judging.claims import DEFINITIONS, INEQUALITIES
from lossproof.proofreading.judging.routes import WrittenClaim
from lossproof.proofreading.reading.membership import Membership, membership
from lossproof.proofreading.terms import ZERO, free, kinds, name_of, names, offset, parts, symbol
from lossproof.readers.formulas import Span, Unreadable
from lossproof.readers.syntax import Node

STATED = "=∝∼⊥" + DEFINITIONS + INEQUALITIES
_PREDICATES = {
    "held fixed": r"(held )?fixed\b",
    "i.i.d.": r"i\.?\s?i\.?\s?d\b",
    "independent": r"(mutually )?independent\b",
    "invertible": r"(invertible|non-?singular)\b",
    "positive definite": r"positive[- ]definite\b",
    "positive semidefinite": r"positive semi-?definite\b",
    "symmetric": r"symmetric\b",
}
_PROPERTIES = {
    "symmetric": "symmetric",
    "definite": "positive definite",
    "positive": ">",
    "negative": "<",
}
_DECLARATIONS = "random|constant|continuous|discrete|positive|function|number|scalar|vector|matri"
_NO_CONDITION = (
    "this states no condition that is known. Write it as a formula, such as `Q^\\top Q = I`, "
    f"or use one of these words: {', '.join(_PREDICATES)}, random, constant, positive"
)
_NO_SET = "this set has no meaning here"
_COPULA = r"\s*((is|are) )?(an? )?"


@dataclass(frozen=True)
class Setting:
    """Where a chain stands. `scope` gathers the steps that its conditions are for, if not all."""

    passage: Passage
    scope: list[Entry] | None = None
    theorem: list[Entry] | None = None  # the same for what is laid down in a theorem or its proof
    labels: dict[Span, str] = field(default_factory=dict)
    is_stated: bool = False  # by a comment or a clause, so that it is no claim
    clauses: tuple[Node, ...] = ()
    is_aside: bool = False


class Ledger:
    def __init__(self, contents: Contents) -> None:
        self.contents, self.context = contents, Context(contents)
        customary = [
            premise
            for premise in self.context.customary
            if name_of(premise.old) not in HAS_MEANING or symbol("S") in premise.variables
        ]
        self.definitions = Definitions(customary, contents.known.counts)
        self.letters = Letters(contents)
        self.entries: list[Entry] = []
        self.history = History(self.definitions)
        known = contents.known  # two of whose parts are changed as the names get their values
        subscripts = (offset(i) for s in parts(contents.claims, "symbol") for i in s.args)
        self.shifted = dict.fromkeys(  # as the t of x_(t - 1) is, which shows that it runs
            index
            for index, shift in subscripts
            if shift and index.kind == "symbol" and index.text.islower()
            if index.text not in {*known.counts, *"ijk"}
        )
        self.as_declared = replace(known, depends_on={**known.depends_on}, numbers={*known.numbers})

    def lone(self, entry: Entry, words: str, is_marked: bool, setting: Setting) -> list[Entry]:
        formula, (subject,) = setting.passage.formula, entry.sides
        is_stated = is_marked or formula.is_comment
        said = [name for name, own in _PREDICATES.items() if re.match(_COPULA + own, words)]
        if said and is_stated:
            entry.sign, entry.sides = said[0], (subject, ZERO)
            return self.assumed(entry, setting)
        match = re.match(f"{_COPULA}(?P<what>{_DECLARATIONS})", words)
        if match and is_stated and name_of(subject):
            if match["what"] != "positive" or setting.theorem is None:
                self.letters.describe(subject, match["what"])
            return []
        if not formula.display and not is_stated:
            return []
        if said or is_stated or _hides_relation(subject):
            cause = "it is not a relation that can be proved, nor one that is marked as assumed"
            raise Unreadable(_NO_CONDITION if is_stated else cause, entry.span)
        entry.kind, entry.note, entry.sides = "skipped", "it states no relation", ()
        return [entry]

    def described(self, setting: Setting) -> list[Entry]:
        """What the words say of a letter, as "symmetric" does, if it holds only nearby."""
        position, formula = setting.passage.position, setting.passage.formula
        subject, said = self.contents.known.in_passing.get(position, (ZERO, ()))
        if self.contents.nearby.is_idle(position):
            return []
        if not prose.is_conditional(formula.before):
            setting = replace(setting, scope=None)
        signs = (_PROPERTIES[word] for word in sorted(said))
        found = (
            Entry("assumption", formula.span, formula.span, sign, (subject, ZERO), is_optional=True)
            for sign in signs
            if not (formula.is_comment and sign in _PREDICATES)
        )
        return [kept for entry in found for kept in self.assumed(entry, setting)]

    def member(self, entry: Entry, setting: Setting, is_stated: bool, is_case: bool) -> list[Entry]:
        member, space = entry.sides
        is_display = setting.passage.formula.display
        if (said := membership(member, space)) is None:
            if setting.passage.formula.is_comment or (is_display and not is_stated):
                raise Unreadable(_NO_SET, space.span or entry.span)
            entry.kind, entry.note, entry.sides = "skipped", _NO_SET, ()
            return [entry]
        is_free = parameters(member) is not None and not self.definitions.value_of(member)
        is_unknown = is_free and not names(member) & self.history.mentioned
        is_claim = is_display and not is_stated and not is_unknown
        is_local = is_case or (is_stated and setting.scope is not None)
        if is_local and setting.scope is None:
            return []
        bounds = list(said.bounds)
        is_declared = is_free and not is_claim and not is_local and "number" not in kinds(member)
        if is_declared and setting.theorem is not None:
            self.letters.declare(member, Membership(said.is_whole))
            bounds += said.sign_of(member)
        elif is_declared or (is_free and member.text in self.contents.known.indices):
            self.letters.declare(member, said)
        elif is_claim and said.is_whole:
            raise Unreadable("that a value is an integer is not checked", entry.span)
        else:
            bounds += said.sign_of(member)
        found = [replace(entry, sign=sign, sides=(a, b), caveats=[]) for a, sign, b in bounds]
        own = setting if is_local else replace(setting, scope=None)
        return found if is_claim else [e for each in found for e in self.assumed(each, own)]

    def defined(
        self, entry: Entry, standing: Standing = Standing.STATED, is_explicit: bool = False
    ) -> list[Entry]:
        """One that is marked so may also abbreviate an expression with a new letter in it."""
        name, value = entry.sides
        entry.kind, entry.sign, entry.name, entry.standing = "definition", "=", name, standing
        entry.tie = None if standing is Standing.RESULT else (name, value)
        since = len(self.entries) if name_of(name) in self.history.mentioned else 0
        if not is_explicit or self.history.is_new(name, value, entry.span):
            self.definitions.add(name, value, entry.span, since)
            self._note_dependence(entry, since)
        elif not name_of(name) and self.history.new_letters(name, value, entry.span):
            self.definitions.add(name, value, entry.span, since)
        else:
            entry.restates, entry.name = True, None
        return [entry]

    def _note_dependence(self, entry: Entry, since: int) -> None:
        """A value shows what its name depends on. The L of dL/dw is L(w), and x·f may be x·f(x)."""
        name, value = entry.sides
        text, depends_on = name_of(name), self.contents.known.depends_on
        is_differentiated = depends_on.pop(text, None)
        if name.kind == "apply" and is_differentiated:
            self.definitions.add(symbol(text, *name.args[0].args), value, entry.span, since)
        elif name.kind == "apply" and symbol(text) in parts(self.contents.claims, "symbol"):
            inputs = {letter.text for letter in parameters(name) or ()}
            depends_on[text] = self.as_declared.depends_on[text] = inputs

    def assumed(self, entry: Entry, setting: Setting) -> list[Entry]:
        if setting.is_aside:  # it may be about one row, or one case
            return []
        if (is_for_good := self.context.withheld.get(setting.passage.position)) is not None:
            standing = (
                e
                for e in self.entries
                if e.kind == "assumption" and (e.scope is None or e.scope is setting.theorem)
            )
            if is_for_good and any(e.sides == entry.sides for e in standing):
                cause = "an assumption cannot be withdrawn: begin a new `lossproof: derivation`"
                entry.refuse(cause)
                return [entry]
            return []
        if len(entry.sign) == 1 and entry.sign not in STATED.replace("∝", ""):
            raise Unreadable(f"{entry.span.text} cannot be assumed: mark it `skip`", entry.span)
        entry.kind, entry.scope, entry.clauses = "assumption", setting.scope, setting.clauses
        entry.sign = "=" if entry.sign in DEFINITIONS else entry.sign
        left, right = entry.sides
        entry.is_condition = True
        if setting.passage.formula.is_comment and len(entry.sign) == 1:
            entry.general = tuple(i for i in self.shifted if i in free(left) | free(right))
        entry.scope = setting.theorem if entry.scope is None else entry.scope
        if entry.sign in "=" + INEQUALITIES:
            entry.claim = WrittenClaim(left, entry.sign, right)
        if entry.sign == "∼" and name_of(left) in self.contents.known.matrices:
            entry.caveats.append("of a vector's law, only the mean and the covariance are used")
            known = [replace(entry, sign="=", sides=sides) for sides in moments(left, right)]
            return known[:2] or [entry]
        if entry.sign == "∼" and re.search(_PREDICATES["i.i.d."], entry.written.text + entry.words):
            return [entry, replace(entry, sign="i.i.d.", sides=(left, ZERO), caveats=[])]
        return [entry]


def _hides_relation(node: Node) -> bool:
    """As a system of equations in braces does."""
    inner = node.args if node.kind in ("opaque", "cases", "cells", "matrix") else ()
    return node.kind == "relation" or any(map(_hides_relation, inner))
