"""Check a derivation line by line, and work out what each step rests on."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice
from typing import TYPE_CHECKING, Any, NoReturn

from sympy import Basic, S, Tuple

from lossproof.checking.ambiguity import Meanings, unfolded
from lossproof.checking.definitions import unfold
from lossproof.checking.derivation import Derivation
from lossproof.checking.indices import indices, read_in_order
from lossproof.checking.letters import Doubt, carrier_of, counts_in, is_variable, letters_in, reach
from lossproof.checking.line import Line, chained
from lossproof.checking.optimum import names_an_optimiser
from lossproof.checking.steps import check
from lossproof.checking.verdict import Status, Verdict
from lossproof.errors import InputError
from lossproof.kernel import KernelError, TooLarge, read
from lossproof.language import Density, Given, Named, Optimum, Statement
from lossproof.language.scoping import Symbols, parts
from lossproof.notation import display
from lossproof.notation.text import show, show_claim

if TYPE_CHECKING:
    from lossproof.refuter import Counterexample

MAX_RECENT = 8  # earlier steps without densities that a proof may fall back on
_STANDS_IN = "it does not follow from what is known here of its functions, means and integrals"
_AS_WRITTEN = {  # the lines that have no statement
    "definition": Status.DEFINITION,
    "step": Status.UNKNOWN,
    "skipped": Status.SKIPPED,
    "unread": Status.UNREAD,
}

_check = lru_cache(maxsize=1024)(check)  # derivations that borrow lines share their proofs


@dataclass(frozen=True, repr=False)
class Step:
    """One line of a derivation, checked."""

    line: Line
    status: Status
    given: tuple[Given, ...] = ()  # of an assumption: its conditions, as they were understood
    uses: tuple[str, ...] = ()  # labels of assumptions, and declarations such as "N > 0"
    rests_on: tuple[str, ...] = ()  # labels of the earlier steps that the proof used directly
    reason: str = ""
    verdict: Verdict | None = None

    def __bool__(self) -> NoReturn:
        raise TypeError("a step has several standings: compare step.status with 'proved'")

    @property
    def label(self) -> str:
        return self.line.label

    @property
    def counterexample(self) -> Counterexample | None:
        return None if self.verdict is None else self.verdict.counterexample

    @property
    def formula(self) -> str:
        if self.line.written:
            return self.line.written
        if self.line.claim:
            return show_claim(self.line.claim, continued=self.line.continues is not None)
        return "; ".join(map(show, self.given)) or "true by the symbols' declarations"

    def __repr__(self) -> str:
        return display.of_step(self).text()

    def _repr_html_(self) -> str:
        return display.of_step(self).html()

    def as_json(self) -> dict[str, Any]:
        return {
            "label": self.label,
            "status": str(self.status),
            "uses": list(self.uses),
            "rests_on": list(self.rests_on),
            "formula": self.formula,
            "file": self.line.location.file,
            "line": self.line.location.line,
            **{key: at for key in ("column", "cell") if (at := getattr(self.line.location, key))},
            "reason": self.reason,
            "counterexample": self.counterexample and self.counterexample.as_json(),
        }


class Steps(tuple[Step, ...]):
    """The lines in order. One can also be looked up by its label."""

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str):
            return {step.label: step for step in self}[key]
        return super().__getitem__(key)


@dataclass(frozen=True, repr=False)
class Result:
    """A checked derivation. Index it by label."""

    derivation: Derivation
    steps: Steps

    @property
    def ok(self) -> bool:
        return all(step.status.holds for step in self.steps)

    def __repr__(self) -> str:
        return display.of_result(self).text()

    def _repr_html_(self) -> str:
        return display.of_result(self).html()

    def __getitem__(self, label: str | int) -> Step:
        return self.steps[str(label)]

    def __bool__(self) -> NoReturn:
        raise TypeError("a result is not True or False by itself: test result.ok")

    def as_json(self) -> dict[str, Any]:
        return {
            "name": self.derivation.name,
            "title": self.derivation.title,
            "ok": self.ok,
            "steps": [step.as_json() for step in self.steps],
        }


def verify(derivation: Derivation) -> Result:
    """Check every step."""
    return Result(derivation, Steps(check_lines(derivation)))


def check_lines(derivation: Derivation) -> Iterator[Step]:
    """Each line in turn, checked only when it is asked for."""
    lines = list(derivation.lines.values())
    if not any(line.needs_proof for line in lines):
        raise InputError(f"{derivation.location.nearby}: {derivation.name} has no step to check")
    return map(_Run(lines).check, lines)


class _Run:
    def __init__(self, lines: list[Line]) -> None:
        self.readings = read_in_order(lines)
        self.meanings = Meanings()
        self.given: dict[str, tuple[Given, ...]] = {}  # by label, as they are read so far
        self.about_densities: list[Given] = []
        self.recent: deque[Given] = deque(maxlen=MAX_RECENT)
        self.labels: dict[Given, str] = {}
        self.whole: dict[str, Statement] = {}  # a continued step, from the start of its chain
        self.done: dict[str, Step] = {}
        self.order = {line.label: n for n, line in enumerate(lines)}
        self.last_step = max(n for n, line in enumerate(lines) if line.needs_proof)
        self.scopes = {line.label: line.scope for line in lines if line.scope is not None}
        self.assumed: tuple[Given, ...] = ()
        self.constrained: set[Basic] = set()
        self.undefined: dict[str, frozenset[str]] = {}  # what each failed definition was to name
        self.provisional: set[str] = set()  # steps that hold only where their sides are defined
        self.reproved: set[str] = set()  # by a line's `other_proof`, and not as its claim stands

    def check(self, line: Line) -> Step:
        if changes := self.readings[line.label]:
            self.reread(changes)
        if line.claim and line.claim.where_defined and line.continues:
            # A document's link is a claim about its own two sides, whatever went wrong before it.
            is_sound = self.done[line.continues].status.holds
            line = line if is_sound else replace(line, continues=None)
        if line.claim:
            step = self.conclude(line, line.claim)
        elif line.kind == "assumption":
            step = self.assume(line)
        else:
            step = Step(line, _AS_WRITTEN[line.kind], reason=line.note)
        doubt = self.meanings.clash(line.parts) or line.doubt
        if doubt and step.status.holds:
            step = Step(line, Status.UNKNOWN, step.given, reason=doubt)
        if step.status in (Status.UNKNOWN, Status.UNREAD):
            step = self.reprove(step)
        self.done[line.label] = step = _annotated(step)
        return step

    def reprove(self, step: Step) -> Step:
        line = step.line
        if not line.other_proof:
            return step
        usable = {
            k for k, other in self.done.items() if other.status.holds and self.reaches(k, line)
        }
        if (verdict := line.other_proof(usable - self.provisional)) is None:
            return step
        self.reproved.add(line.label)
        if verdict.granted:
            self.provisional.add(line.label)
        return self.supported(replace(line, continues=None), verdict, set(verdict.uses))

    def reaches(self, label: str, line: Line) -> bool:
        """Whether each local assumption that an earlier step used holds at this line too."""
        uses = self.done[label].uses
        return all(line.label in self.scopes[use] for use in uses if use in self.scopes)

    def reread(self, changes: dict[str, tuple[Given, ...]]) -> None:
        self.given |= changes
        lasting = {label: each for label, each in self.given.items() if label not in self.scopes}
        self.assumed = tuple(given for each in lasting.values() for given in each)
        for label in (label for label in changes if label in lasting):
            for given in changes[label]:
                self.labels.setdefault(given, label)
        self.constrained = {symbol for given in self.assumed for symbol in _constrained(given)}

    def assume(self, line: Line) -> Step:
        given = self.given[line.label]
        if self.order[line.label] > self.last_step:
            # No step below will show whether this one makes sense.
            verdict = check(Statement(S.Zero, "==", S.Zero, self.assumed))
            if verdict.status is not Status.PROVED:
                return Step(line, Status.UNKNOWN, given, reason=verdict.reason)
        return self.as_finally_read(line)

    def as_finally_read(self, line: Line) -> Step:
        """A sum further down can make an index general. The steps above it are not told."""
        given, reason, is_used = self.given[line.label], "", False
        for label, changes in islice(self.readings.items(), self.order[line.label] + 1, None):
            if line.label in changes:
                given = changes[line.label]
                reason = f"it holds for every index only from {cite(label)} on" if is_used else ""
            is_used = is_used or label not in changes
        return Step(line, Status.ASSUMED, given, reason=reason)

    def conclude(self, line: Line, claim: Statement) -> Step:
        step = self.define(line, claim) if line.kind == "definition" else self.prove(line, claim)
        checked = (step.verdict.statement if step.verdict is not None else None) or claim
        whole = replace(checked, given=(), where_defined=False)
        before = None if line.continues in self.reproved else self.whole.get(line.continues or "")
        if before and before.rhs == whole.lhs:
            relation = chained(before.relation, whole.relation)
            whole = replace(whole, lhs=before.lhs, relation=relation) if relation else whole
        self.whole[line.label] = whole
        if claim.where_defined and step.verdict is not None and step.verdict.granted:
            self.provisional.add(line.label)
        if line.continues in self.provisional:
            self.provisional.add(line.label)
        is_general = line.label not in self.provisional
        if line.kind == "step" and is_general and not names_an_optimiser(whole):
            # It was checked for arbitrary values of any index that no assumption constrains.
            symbols = Symbols() if _parameters(whole) else Symbols(whole.lhs, whole.rhs)
            free = indices(symbols.free, symbols.subscripts)
            local = (g for label in step.uses if label in self.scopes for g in self.given[label])
            constrained = self.constrained.union(*map(_constrained, local))
            cited = Given(whole, tuple(index for index in free if index not in constrained))
            self.labels[cited] = line.label
            (self.about_densities if whole.lhs.has(Density) else self.recent).append(cited)
        return step

    def define(self, line: Line, claim: Statement) -> Step:
        if unfolded(claim.lhs) == unfolded(claim.rhs):
            return Step(line, Status.DEFINITION)
        names = [carrier_of(u) for u in line.parts if isinstance(u, Named) or is_variable(u)]
        self.undefined[line.label] = frozenset(names or _names(claim.lhs))
        reason = "the sides differ by more than a name, so this must be a step, not a definition"
        return Step(line, Status.UNKNOWN, reason=reason)

    def prove(self, line: Line, claim: Statement) -> Step:
        usable: tuple[set[Basic], ...] = set(), _parameters(claim)
        earlier = tuple(
            cited
            for cited in (*self.about_densities, *self.recent)
            if _parameters(cited.condition) in usable and self.is_readable(cited)
            if self.labels[cited] not in self.reproved and self.reaches(self.labels[cited], line)
        )
        failed = frozenset(c for c in earlier if not self.done[self.labels[c]].status.holds)
        if label := self.failed_definition(line):
            reason = f"rests on {cite(label)}, which is {self.done[label].status}"
            return Step(line, Status.UNKNOWN, rests_on=(label,), reason=reason)
        if reason := self.changed_meaning(line):
            return Step(line, Status.UNKNOWN, reason=reason)
        local = {
            given: label
            for label, scope in self.scopes.items()
            if line.label in scope
            for given in self.given.get(label, ())
            if given not in self.assumed
        }
        verdict = _check(replace(claim, given=(*self.assumed, *local)), earlier, failed)
        if verdict.status is Status.REFUTED and not line.may_refute:
            verdict = Verdict(Status.UNKNOWN, verdict.statement, _STANDS_IN)
        used = {local.get(given) or self.labels[given] for given in verdict.uses}
        if line.continues:
            used.add(line.continues)
        return self.supported(line, verdict, used)

    def supported(self, line: Line, verdict: Verdict, used: set[str]) -> Step:
        direct = [self.done[label] for label in sorted(used, key=self.order.__getitem__)]
        steps = [step for step in direct if step.line.kind != "assumption"]
        rests_on, broken = tuple(s.label for s in steps), [s for s in steps if not s.status.holds]
        if broken and verdict.status is not Status.REFUTED:
            reason = f"rests on {cite(broken[0].label)}, which is {broken[0].status}"
            return Step(line, Status.UNKNOWN, rests_on=rests_on, reason=reason)
        uses = [s.label for s in direct if s.line.kind == "assumption"] + [
            # What stands in for a part of a document's formula has declarations of its own.
            *(d for d in verdict.declarations if line.may_refute or d.split()[0] in line.written),
            *verdict.granted,
        ]
        uses += [use for step in steps for use in step.uses if verdict.status.holds]
        ordered = sorted(dict.fromkeys(uses), key=lambda use: self.order.get(use, len(self.order)))
        verdict = replace(verdict, location=line.location)
        return Step(line, verdict.status, (), tuple(ordered), rests_on, verdict.reason, verdict)

    def failed_definition(self, line: Line) -> str | None:
        """One that was to name a letter of this line, or of an assumption that bears on it."""
        if not self.undefined:
            return None
        assumed = [_names(given.condition) for each in self.given.values() for given in each]
        counts = counts_in(*line.parts)
        names = reach((each - counts for each in assumed), _names(Tuple(*line.parts)) - counts)
        return next((label for label, lost in self.undefined.items() if lost & names), None)

    def changed_meaning(self, line: Line) -> str:
        """A definition in the middle of a chain must not alter what the chain began with."""
        if line.continues is None or self.order[line.continues] + 1 == self.order[line.label]:
            return ""
        so_far = self.whole[line.continues]
        try:
            now = unfold(replace(so_far, given=self.assumed))
        except Doubt as doubt:
            return str(doubt)
        if not now.used or replace(now.statement, given=()) == so_far:
            return ""
        return (
            f"{show(now.used[0].name)} is defined in the middle of this chain, whose earlier "
            "steps hold it fixed: define it above them"
        )

    def is_readable(self, cited: Given) -> bool:
        """A failed step that the kernel cannot even read must not spoil the steps below it."""
        return self.done[self.labels[cited]].status.holds or _is_readable(cited.condition)


def _annotated(step: Step) -> Step:
    """With what a document's reader, and the check of its line, took for granted."""
    line, notes = step.line, [step.reason, step.line.caveat]
    if not step.status.holds:
        return replace(step, reason="\n".join(filter(None, [*notes, line.advice])))
    is_of_document = not line.claim or line.claim.where_defined
    if is_of_document and step.verdict is not None and step.verdict.granted:
        notes.append(f"it takes for granted {', '.join(step.verdict.granted)}")
    if line.scope is not None:
        notes.append(f"only for {', '.join(map(cite, line.scope)) or 'its own sentence'}")
    return replace(step, reason="; ".join(filter(None, notes)))


def cite(label: str) -> str:
    """A label as it is referred to in text: (11), but `additive noise`."""
    return f"({label})" if label[0].isdigit() else label


@lru_cache(maxsize=1024)
def _is_readable(statement: Statement) -> bool:
    try:
        read(statement)
    except (KernelError, TooLarge):
        return False
    return True


def _names(expression: Basic) -> frozenset[str]:
    return letters_in(expression) | {u.name for u in parts(expression) if isinstance(u, Named)}


def _parameters(statement: Any) -> set[Basic]:
    is_ranking = isinstance(statement.lhs, Optimum) and isinstance(statement.rhs, Optimum)
    return set(statement.lhs.over) if is_ranking else set()


@lru_cache(maxsize=4096)
def _constrained(given: Given) -> frozenset[Basic]:
    return frozenset(Symbols(given.condition).free.keys() - set(given.every))
