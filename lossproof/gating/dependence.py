"""Letters that a definition ties to a variable, and that putting it in would yet hold fixed."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence, Set

from lossproof.gating.definitions import Definitions, unnamed
from lossproof.gating.entries import Entry
from lossproof.proofreading.context.declarations import Declarations, root
from lossproof.proofreading.printing import show
from lossproof.proofreading.terms import ZERO, bound_by, free, name_of, names, parts
from lossproof.readers.syntax import Node


def doubts(
    step: Entry, definitions: Definitions, known: Declarations, fixed: Set[str]
) -> Iterator[str]:
    """The step's sides must be unfolded. `fixed` are the letters that are said not to move."""
    if not (operations := list(parts(step.sides, "derivative", "optimum", "integral"))):
        return
    inputs = {
        premise.old: _roots(definitions.unfolded(premise.new, step.span, step.moment))
        - {variable.text for variable in premise.variables}
        for premise in definitions.own_in_force(step.moment)
        if premise.new.kind != "optimum"
    }
    fixed = fixed | known.indices | known.counts
    for node in operations:
        body = node.args[-1]
        for variable in bound_by(node):
            moved = root(variable.text)
            # Where a derivative is zero, the name is the point at which it is taken.
            is_point = ZERO in map(unnamed, step.sides) and variable in free(body)
            for name, own in inputs.items():
                if name.text == variable.text and not is_point:
                    for letter in sorted(own & _roots(body) - fixed - {moved}):
                        yield (
                            f"{show(variable)} is defined by {letter}, so it is not clear what "
                            f"moves: write {letter} in terms of it, or say `{letter} "
                            "\\text{ is held fixed}`"
                        )
                elif moved in own and name.kind == "symbol":
                    for other in sorted(names(body) - known.depends_on.keys()):
                        if _is_named_after(other, name) and root(other) not in fixed | {moved}:
                            yield (
                                f"{show(name)} moves with {show(variable)}, and so may "
                                f"{root(other)}: give its formula, or its arguments"
                            )


def unused_ties(
    step: Entry, others: Sequence[Entry], definitions: Definitions, fixed: Set[str]
) -> Iterator[str]:
    """As "recall that a = σ(wx)" is, below a step that holds a fixed while w moves."""
    for node in parts(step.sides, "derivative", "optimum", "integral"):
        moved = {root(variable.text) for variable in bound_by(node)}
        held = _roots(node.args[-1]) - fixed - moved
        for span, (name, value) in ((entry.span, entry.tie) for entry in others if entry.tie):
            if (letter := root(name_of(name))) in held:
                inputs = _roots(definitions.unfolded(value, step.span, held=bound_by(node)))
                if moved & inputs - _roots(name):
                    yield (
                        f"{letter} is held fixed, and line {span.line} makes it move: define it "
                        f"above this step, or say `{letter} \\text{{ is held fixed}}`"
                    )


def _is_named_after(text: str, name: Node) -> bool:
    """As x̄₀ is after x̄ₙ, and p_θ after θ."""
    letter = root(name_of(name))
    return root(text) == letter or letter in re.split(r"[_^(),]", text)[1:]


def _roots(node: Node) -> set[str]:
    return {root(symbol.text) for symbol in free(node)}
