"""Every inference of a derivation's proofs as plain text, in the kernel's own terms."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction

from lossproof.checking.verification import Step, cite
from lossproof.kernel.logic import RULES, Claim, Fact, in_order
from lossproof.kernel.terms import BINDERS, MEANS, Atom, Term
from lossproof.notation.terminal import plain
from lossproof.notation.terms import RELATIONS, primed
from lossproof.notation.text import show
from lossproof.notation.typeset import SYMBOLS

_LONGEST = 60  # characters; a longer part gets a name, so that the text stays as small as the proof
_RELATIONS = {signs: SYMBOLS[relation.rel_op] for signs, relation in RELATIONS.items()}
_KEY = """\
Each line is an inference: its number, what it shows, and [the rule, from which earlier lines].
`if` lists what is supposed at that point. A line marked * meets a goal: the last is the step
itself, and any others say that its sides are defined. $1, $2, ... abbreviate long terms.

group(u) is u, not multiplied out. inv(u) is 1/u, and 0 at 0. log(u) is log |u|. order(a, b) is
the sign of a - b. A prime marks a parameter's second value; a name with # is an arbitrary value;
@1 is a bound index. lossproof/kernel/terms.py defines the rest.
"""


def transcript(steps: Sequence[Step]) -> str:
    lines, rules = [_KEY], set()
    for step in steps:
        if step.verdict is not None and (theorem := step.verdict.theorem):
            facts = list(in_order(*theorem.facts))
            lines += [f"== {cite(step.label)}  {step.formula}", ""]
            lines += [*_Writer().inferences(facts, theorem.facts), ""]
            rules |= {fact.rule for fact in facts}
    lines += ["== The rules", ""]
    lines += [f"{rule}: {lemma(rule)}" for rule in sorted(rules)]
    return plain("\n".join(lines) + "\n")


def lemma(rule: str) -> str:
    """What a rule says, in the kernel's words."""
    said = RULES[rule].__doc__ if rule in RULES else "A supposition, discharged further down."
    return " ".join((said or rule).split("\n\n")[0].split())


class _Writer:
    def __init__(self) -> None:
        self.written: dict[Atom, str] = {}
        self.definitions: list[str] = []

    def inferences(self, facts: list[Fact], goals: tuple[Fact, ...]) -> Iterator[str]:
        numbers = {fact: str(n) for n, fact in enumerate(facts, 1)}
        for fact, number in numbers.items():
            defined = len(self.definitions)
            said = self.claim(fact.claim)
            if supposed := [self.claim(h) for h in fact.hypotheses if isinstance(h, Claim)]:
                said += "  if " + ", ".join(sorted(supposed))
            rule = " ".join([fact.rule, *(numbers[premise] for premise in fact.premises)])
            yield from self.definitions[defined:]
            yield f"{number:>4}{'*' if fact in goals else ' '} {said}  [{rule}]"

    def claim(self, claim: Claim) -> str:
        if claim.signs not in _RELATIONS:
            return f"{self.term(claim.gap)} has some sign" if claim.signs else "a contradiction"
        return f"{self.term(claim.left)} {_RELATIONS[claim.signs]} {self.term(claim.right)}"

    def term(self, term: Term) -> str:
        parts = []
        for monomial, c in term.parts.items():
            factors = [self.atom(a) + (f"^{_number(n)}" if n != 1 else "") for a, n in monomial]
            if c not in (1, -1) or not factors:
                factors.insert(0, _number(max(c, -c)))
            parts.append(("- " if c < 0 else "+ ") + "·".join(factors))
        return " ".join(parts).removeprefix("+ ") or "0"

    def atom(self, atom: Atom) -> str:
        if atom not in self.written:
            text = self.spelled(atom)
            if len(text) > _LONGEST:
                short = f"${len(self.definitions) + 1}"
                self.definitions.append(f"      {short} := {text}")
                text = short
            self.written[atom] = text
        return self.written[atom]

    def spelled(self, atom: Atom) -> str:
        head, label, args = atom.head, atom.label, [self.term(arg) for arg in atom.args]
        if head == "bound":
            return f"@{label}"
        if head in ("var", "map", "random"):
            return ("#" if label.tag == "fresh" else "") + primed(show(label.text), label.tag)
        if head == "apply":
            return "".join(f"∂{n + 1} " for n in label or ()) + f"{args[0]}({', '.join(args[1:])})"
        if head in MEANS:
            given = f" | {args[1]} at {args[0]}" if atom.args[1].atoms else ""
            return f"{head}(@{label}, {args[2]}{given})"
        if head in BINDERS:
            if head == "each":
                args[2] = ", ".join(map(self.atom, atom.args[2].atoms))
            return f"{head}(@{label} = {args[0]}..{args[1]}, {args[2]})"
        if head == "event":
            return f"{args[0]} = {args[1]}"
        if head == "density":
            sides = (", ".join(map(self.atom, side.atoms)) for side in atom.args)
            return f"p({' | '.join(filter(None, sides))})"
        if head == "test":
            return f"[{self.claim(Claim(atom.args[0], label))}]"
        arguments = args if label is None else [str(label), *args]
        return f"{head}({', '.join(arguments)})" if arguments else head


def _number(value: int | Fraction) -> str:
    return str(value) if value.denominator == 1 and value >= 0 else f"({value})"
