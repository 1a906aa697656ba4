"""The equations and conditions that are in force at a place in a document."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise, takewhile
from typing import NamedTuple

from lossproof.proofreading.context import prose
from lossproof.proofreading.context.contents import Contents, Meaning, MeantChain, Passage
from lossproof.proofreading.context.customary import customary_premises, kronecker, sigmoid
from lossproof.proofreading.context.laws import at_point, entropies, is_family, means_as_sums
from lossproof.proofreading.context.misgivings import Misgivings
from lossproof.proofreading.context.premises import (
    Premise,
    Values,
    general_in,
    is_name,
    orientations,
)
from lossproof.proofreading.context.stacking import stacked
from lossproof.proofreading.reading.calls import is_density_call, targets_of
from lossproof.proofreading.terms import (
    ARITHMETIC,
    INFINITY,
    ZERO,
    free,
    kinds,
    name_of,
    names,
    offset,
    parts,
)
from lossproof.readers.syntax import Node
from lossproof.readers.vocabulary import CONNECTIVES

VALUES_KEPT = 3  # of one name: the latest ones, beside the first
MAX_EXPLAINED = 8  # formulas after a display that may define its letters
_QUALIFIES = re.compile(r"\b(if|iff|when|unless)\b|[⇒⇔⇐]")


class WrittenCondition(NamedTuple):
    relation: Node
    position: int
    is_local: bool


def is_condition(left: Node, right: Node) -> bool:
    """Whether an inequality between these is a bound on a letter, such as 0 < p or k ≤ n - 1."""
    is_simple = kinds(left) | kinds(right) <= ARITHMETIC and left.size + right.size <= 7
    return is_simple and "symbol" in (left.kind, right.kind) and not free(left) & free(right)


def bounds_in(chain: MeantChain) -> list[Node]:
    """The links of a chain such as 0 < p < 1, and nothing of any other."""
    found = []
    for link, (left, right) in zip(chain.written.links, pairwise(chain.sides), strict=True):
        if not (isinstance(left, Node) and isinstance(right, Node) and link.sign in "<≤>≥≠"):
            return []
        found.append(Node("relation", link.sign, (left, right)))
    return found if all(is_condition(*bound.args) for bound in found) else []


class Context:
    def __init__(self, contents: Contents) -> None:
        self.contents, self.known = contents, contents.known
        self.premises: dict[Node, list[Premise]] = {}
        self.conditions: dict[Node, WrittenCondition] = {}
        self.last_display = 0
        self.withheld = prose.withheld([passage.formula for passage in contents.passages])
        self.withheld = dict.fromkeys(contents.nearby.equality_cases, False) | self.withheld
        self.misgivings = Misgivings(contents)
        self.customary = customary_premises(contents.claims, self.known)
        self.implied = list(means_as_sums(contents.claims, self.known))
        if "information" in contents.usage.topics:
            self.implied += entropies(contents.claims)
        self.guesses = [
            replace(sigmoid(), origin="σ is the sigmoid"),
            replace(kronecker(), origin="δ is Kronecker's"),
        ]
        said = {"", *(self.known.by_rows ^ self.known.by_columns)}
        for matrix, premise in stacked(contents.claims, self.known):
            (self.implied if matrix in said else self.guesses).append(premise)

    def is_local(self, passage: Passage, chain: MeantChain) -> bool:
        written = chain.written
        if not written.starts_row:
            return bool(_QUALIFIES.search(written.lead) or "for" in written.lead)
        is_antecedent = any(_QUALIFIES.search(other.written.lead) for other in passage.chains)
        return is_antecedent or (
            not passage.formula.display and prose.is_conditional(passage.formula.before)
        )

    def premises_of(
        self,
        passage: Passage,
        chain: MeantChain,
        left: Node,
        right: Node,
        holds: bool = True,
        is_stated: bool = False,
    ) -> Iterator[Premise]:
        written = chain.written
        span = written.links[0].span
        place = f"line {span.line}" + (f" of cell {span.source.cell}" if span.source.cell else "")
        origin = f"{written.labels[0]} ({place})" if written.labels else place
        if is_density_call(left) and is_family(right) and len(targets_of(left)[0]) == 1:
            right = at_point(right, left.args[1].args[0])  # p(y | x) = 𝒩(μ, σ²)
        pairs = [p for p in orientations(left, right) if p[0] is left or not passage.is_conclusion]
        if (
            left.kind == "apply" and name_of(left) in self.known.differentiated
        ):  # L(w), and then dL/dw
            pairs.append((Node("symbol", name_of(left), left.args[0].args), right))
        is_constraint = not is_name(left) and not is_name(right) and right != INFINITY
        is_law_of_powers = left.kind == "pow" and names(left) == names(right)  # P² = P
        is_shifted = any(offset(index)[1] for index in left.args if left.kind == "symbol")
        for old, new in pairs:
            variables = general_in(old, new, self.known)
            is_special_value = old.kind == "symbol" and not names(new)
            subscripts = {
                index for name in parts([old], "symbol", "function") for index in name.args
            }
            yield Premise(
                old,
                new,
                variables,
                f"{origin}, assumed" if is_stated else origin,
                written.labels,
                passage.position,
                holds,
                self.is_local(passage, chain)
                or (is_special_value and not passage.formula.is_comment),
                passage.is_conclusion,
                old is left and ((is_stated and is_constraint) or is_law_of_powers),
                frozenset(v for v in variables & subscripts if v.text not in self.known.indices),
                old.kind == "symbol" and any(map(self.known.is_random, names(new))),
                left,
                self._stops_at_the_end if is_shifted else None,
            )

    def _stops_at_the_end(self, values: Values) -> bool:
        """What is said of x_(t + 1) is not said of x_(T + 1)."""
        return all(new == old or new.text not in self.known.counts for old, new in values.items())

    def add(
        self,
        passage: Passage,
        chain: MeantChain,
        left: Node,
        right: Node,
        holds: bool,
        is_stated: bool = False,
    ) -> None:
        if passage.position in self.withheld:
            if self.withheld[passage.position]:
                self.premises.pop(left, None)
            return
        if (
            left.kind == "apply"
            and not is_density_call(left)
            and general_in(left, right, self.known)
        ):
            self._forget_uses_of(name_of(left))
        for premise in self.premises_of(passage, chain, left, right, holds, is_stated):
            earlier = [
                other
                for other in self.premises.pop(premise.old, [])
                if other.new != premise.new or other.labels or (other.holds and not holds)
            ]
            self.premises[premise.old] = [*earlier, premise]

    def forget(self, name: Meaning, keep: Node | None = None) -> None:
        """The name now means something else. A special value does not last, and changes nothing."""
        if isinstance(name, Node) and (keep is None or names(keep)):
            for old, values in self.premises.items():
                if old == name or (keep is None and name_of(old) == name_of(name) != ""):
                    values[:] = (premise for premise in values if premise.new == keep)
                elif old != keep:
                    values[:] = (premise for premise in values if premise.subject != name)

    def _forget_uses_of(self, name: str) -> None:
        """The function is defined again, so what was said with the old one no longer holds."""
        stated = (p for values in self.premises.values() for p in values)
        since = min((p.position for p in stated if name_of(p.old) == name), default=None)
        if not name or since is None:
            return
        for values in self.premises.values():
            values[:] = (
                p for p in values if p.position < since or name not in names(p.new) or p.labels
            )

    def add_condition(self, passage: Passage, chain: MeantChain, relation: Node) -> None:
        if passage.position in self.withheld:
            if self.withheld[passage.position]:
                self.conditions.pop(relation, None)
            return
        is_beside = not chain.written.starts_row and not passage.formula.is_comment
        is_local = self.is_local(passage, chain) or is_beside
        self.conditions[relation] = WrittenCondition(relation, passage.position, is_local)

    def has_value(self, name: Node) -> bool:
        return any(not premise.is_goal for premise in self.premises.get(name, ()))

    def conditions_at(self, passage: Passage, chain: MeantChain) -> list[Node]:
        """Those stated before, and those that follow the chain in its row: "for t ≥ 0"."""
        nearby = self.contents.nearby
        widened = [(at, x) for at, x in self.misgivings.widened if at <= passage.position]
        stated = [
            c
            for c in self.conditions.values()
            if nearby.reaches(c.position, passage.position)
            if not any(c.position < at and x in c.relation.args for at, x in widened)
        ]
        found = [c.relation for c in stated if not c.is_local or c.position >= self.last_display]
        found += (Node("relation", "<", (x, ZERO)) for x in sorted(self.known.negative, key=repr))
        later = passage.chains[passage.chains.index(chain) + 1 :]
        for clause in takewhile(lambda other: not other.written.starts_row, later):
            if not set(clause.written.lead) & CONNECTIVES:
                found += bounds_in(clause)
        return found

    def explanations(self, passage: Passage, chain: MeantChain) -> list[Premise]:
        """Definitions that come just after their use: "..., where r = y - Xβ"."""
        later = [
            (passage, c) for c in passage.chains if not c.written.starts_row and c is not chain
        ]
        following = self.contents.passages[passage.position + 1 :][:MAX_EXPLAINED]
        if following and prose.explains(following[0].formula.before):
            for other in following:
                if "." in other.formula.before or other.position in self.withheld:
                    break
                later += [(other, own) for own in other.chains]
        found: list[Premise] = []
        for other, own in later:
            left, right = [*own.sides, None][:2]
            if (
                isinstance(left, Node)
                and isinstance(right, Node)
                and is_name(left)
                and own.written.links[0].sign in "=≔≡"
                and not _QUALIFIES.search(own.written.lead)
            ):
                found += self.premises_of(other, own, left, right)
        return found

    def in_force(
        self, head: Node | None, position: int, is_first: bool, cited: Sequence[str]
    ) -> list[Premise]:
        """The latest first. What a chain sets out to show is not among them."""
        found = []
        for values in reversed(self.premises.values()):
            usable = [
                premise
                for premise in reversed(values)
                if not premise.is_local
                or premise.position >= self.last_display
                or _cites(cited, premise)
                if not premise.is_goal or premise.old.kind == "symbol" or _cites(cited, premise)
                if head not in (premise.old, premise.new)
                or premise.position == position
                or (is_first and not premise.is_goal and is_name(premise.old))
            ]
            found += [
                p for p in usable if p in (*usable[:VALUES_KEPT], usable[-1]) or _cites(cited, p)
            ]
        return found + self.customary + self.implied


def _cites(cited: Sequence[str], premise: Premise) -> bool:
    return any(label in cited for label in premise.labels)
