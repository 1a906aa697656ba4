"""The proved objective, rewritten over the arguments of `loss(prediction, target, *extra)`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef

from lossproof.checking.derivation import Derivation
from lossproof.checking.lossform import LossForm
from lossproof.checking.statements import Symbols
from lossproof.checking.verdict import Status
from lossproof.checking.verification import check_lines, cite
from lossproof.errors import InputError
from lossproof.language import ArgMax, Density, Event, Law, Named, Optimum, Random
from lossproof.notation.text import show

_ADVICE = "add d.as_loss(step, prediction=..., target=..., extra=(...)) to the derivation"


class Entry(sp.Function):
    """`Entry(n, *indices)`: one number of the callable's argument n."""

    is_real = True


@dataclass(frozen=True)
class Axis:
    index: sp.Symbol
    first: int
    length: sp.Expr


@dataclass(frozen=True)
class Argument:
    name: str
    written: sp.Expr  # as in the derivation, whose declarations it carries
    axes: tuple[Axis, ...]
    moves: bool  # with the parameters. What does not move is data.


@dataclass(frozen=True)
class Objective:
    """`expression` is smallest at the optimum. It and `conditions` are written in `Entry`s."""

    name: str
    formula: str
    expression: sp.Expr
    arguments: tuple[Argument, ...]
    conditions: tuple[sp.Basic, ...]
    hyperparameters: Mapping[sp.Symbol, float | None]  # with the derivation's defaults
    averaged_over: tuple[sp.Expr, ...] = ()  # the lengths of sums that were turned into means

    @property
    def call(self) -> str:
        return f"loss({', '.join(argument.name for argument in self.arguments)})"

    @property
    def classes(self) -> Axis | None:
        """The axis of the prediction that the target picks from, if the target is a label."""
        for entry in self.expression.atoms(Entry):
            for axis, index in zip(self.arguments[entry.args[0]].axes, entry.args[1:], strict=True):
                if isinstance(index, Entry) and index.args[0] == 1:
                    return axis
        return None

    @property
    def joint_factor(self) -> sp.Expr | None:
        """Such as σ²/τ² in ridge: a product that is all that the loss shows of several symbols."""
        symbols = set(self.hyperparameters)
        factors = {
            sp.Mul(*(u for u in node.args if u.free_symbols and u.free_symbols <= symbols))
            for node in self.expression.atoms(sp.Mul)
        } - {1}
        if len(factors) != 1 or not (factor := factors.pop()).is_Mul:
            return None
        rest = self.expression.replace(
            lambda u: u.is_Mul and set(factor.args) <= set(u.args), lambda u: u / factor
        )
        return None if rest.has(*symbols) else factor if sp.numer(factor) != 1 else 1 / factor

    @property
    def rows(self) -> sp.Expr | None:
        return next((axis.length for axis in self.arguments[1].axes), None)


def proved_objective(derivation: Derivation) -> Objective:
    form = derivation.loss_form or _inferred_form(derivation)
    claim = derivation.lines[form.step].claim
    if claim is None or not isinstance(claim.rhs, Optimum):
        raise InputError(
            f"{derivation.name}: the right side of {cite(form.step)} must be an ArgMin or an "
            "ArgMax to serve as the loss"
        )
    step = next(step for step in check_lines(derivation) if step.label == form.step)
    if step.status is not Status.PROVED:
        raise InputError(
            f"{derivation.name}: {cite(form.step)} is {step.status}, not proved, so there is no "
            f"derived loss to compare with. {step.reason}".rstrip()
        )

    loss = _unnamed(-claim.rhs.objective if isinstance(claim.rhs, ArgMax) else claim.rhs.objective)
    parameters = _labels(*claim.rhs.over)
    written = [_unnamed(part) for part in form.arguments]
    assumed = list(_assumptions(derivation, form.step))
    summed = sp.Tuple(loss, *assumed)  # an axis of classes may show only in Σₖ pₖ = 1
    arguments = tuple(_argument(n, part, summed, parameters) for n, part in enumerate(written))
    if not arguments[0].moves or arguments[1].moves:
        raise InputError(
            f"{derivation.name}: the prediction must depend on the parameters and the target "
            f"must not, but they are {show(written[0])} and {show(written[1])}"
        )
    expression = _over_entries(loss, arguments)
    if left := sorted(map(show, _strangers(expression) | (_free(expression) & parameters))):
        raise InputError(
            f"{derivation.name}: the loss also depends on {', '.join(left)}, which is not among "
            f"its arguments; {_ADVICE}"
        )
    sizes = _free(*(axis.length for argument in arguments for axis in argument.axes))
    open_symbols = _free(expression) - sizes
    defaults: dict[sp.Symbol, float | None] = {
        s: v
        for n, v in {**form.defaults, **form.fixed}.items()
        for s in open_symbols
        if s.name == n
    }
    defaults |= dict.fromkeys(sorted(open_symbols - set(defaults), key=str))
    assumed = [_over_entries(condition, arguments) for condition in assumed]
    conditions = tuple(c for c in assumed if _is_about(c, sizes | open_symbols))
    return Objective(derivation.name, show(loss), expression, arguments, conditions, defaults)


def free_indices(condition: sp.Basic) -> dict[sp.Symbol, tuple[int, int]]:
    """Each index that no sum binds, with the argument and the axis that it runs along."""
    free = _free(condition)
    return {
        index: (int(entry.args[0]), axis)
        for entry in sorted(condition.atoms(Entry), key=str)
        for axis, index in enumerate(entry.args[1:])
        if index in free
    }


def _inferred_form(derivation: Derivation) -> LossForm:
    """The last optimum, its one function of the parameters, and its one array of data."""
    optima = {
        label: line.claim.rhs
        for label, line in derivation.lines.items()
        if line.claim and line.kind == "step" and isinstance(line.claim.rhs, Optimum)
    }
    if not optima:
        raise InputError(f"{derivation.name} derives no loss: no step ends in an ArgMin or ArgMax")
    label, optimum = optima.popitem()
    loss, parameters = _unnamed(optimum.objective), _labels(*optimum.over)

    def only(what: str, found: list[sp.Expr]) -> sp.Expr:
        if len(found) != 1:
            seen = f"it could be {' or '.join(map(show, found))}" if found else "there is none"
            raise InputError(
                f"{derivation.name}: cannot tell the {what} in {cite(label)}, as {seen}; {_ADVICE}"
            )
        return found[0]

    moving = [part for part in _families(loss) if _labels(part) & parameters]
    functions = [part for part in moving if isinstance(part, AppliedUndef)]
    scalars = sorted(_free(loss) & parameters, key=str)
    prediction = only("prediction", functions or moving or scalars)
    rest = _families(_over_entries(loss, (_argument(0, prediction, loss, parameters),)))
    target = only("target", [part for part in rest if not _labels(part) & parameters])
    return LossForm(label, prediction, (), target, tuple(part for part in rest if part != target))


def _families(expression: sp.Basic) -> list[sp.Expr]:
    """One member of each array and unknown function: the one with the plainest subscripts."""
    members = sorted(_strangers(expression), key=lambda u: (len(u.atoms(sp.Indexed)), str(u)))
    heads = {u.base if isinstance(u, sp.Indexed) else u.func: u for u in reversed(members)}
    return sorted(heads.values(), key=str)


def _strangers(node: sp.Basic) -> set[sp.Basic]:
    """The outermost parts that have no number yet."""
    if isinstance(node, sp.Indexed | sp.IndexedBase | AppliedUndef | Random | Density):
        return {node}
    return set().union(*map(_strangers, node.args))


def _free(*expressions: sp.Basic) -> set[sp.Symbol]:
    return set(Symbols(*expressions).free)


def _labels(*expressions: sp.Basic) -> set[sp.Basic]:
    """The symbols and arrays mentioned, indices aside."""
    arrays = {array for part in expressions for array in part.atoms(sp.IndexedBase)}
    return arrays | _free(*(part for part in expressions if not isinstance(part, sp.Indexed)))


def _unnamed(node: Any) -> Any:
    return node.replace(lambda part: isinstance(part, Named), lambda part: part.value)


def _argument(position: int, written: sp.Expr, summed: sp.Basic, parameters: set) -> Argument:
    axes: dict[sp.Symbol, Axis] = {}
    for index, first, last in _ranges(summed):
        if index in _free(written) and index not in axes:
            if not first.is_Integer or len(_free(last)) > 1:
                raise InputError(f"cannot make arrays for a range from {first} to {last}")
            axes[index] = Axis(index, int(first), last - first + 1)
    head = getattr(written, "base", written.func if isinstance(written, AppliedUndef) else written)
    name = ("prediction", "target", str(head))[min(position, 2)]
    return Argument(name, written, tuple(axes.values()), bool(_labels(written) & parameters))


def _ranges(expression: sp.Basic) -> Iterator[sp.Tuple]:
    """Outermost first."""
    for node in sp.preorder_traversal(expression):
        if isinstance(node, sp.Sum | sp.Product):
            yield from reversed(node.limits)


def _over_entries(node: Any, arguments: tuple[Argument, ...]) -> Any:
    def rewritten(part: Any) -> Any:
        for position, argument in enumerate(arguments):
            indices: dict[sp.Symbol, Any] = dict.fromkeys(axis.index for axis in argument.axes)
            if _unify(argument.written, part, indices):
                return Entry(position, *map(rewritten, indices.values()))
        if not part.args or isinstance(part, sp.Indexed | sp.IndexedBase | AppliedUndef):
            return part
        return part.func(*map(rewritten, part.args))

    node = rewritten(node)
    # SymPy spreads a prediction such as a·x + b through y − a·x − b, so solve it for a part.
    for position, argument in enumerate(arguments):
        written = argument.written
        if written.args and not _strangers(written) & {written} and not written.has(sp.Sum):
            parts = _strangers(written)
            parts |= _free(written) - {axis.index for axis in argument.axes}
            entry = Entry(position, *(axis.index for axis in argument.axes))
            node = _eliminated(node, written, entry, parts)
    return node


def _eliminated(node: Any, written: sp.Expr, entry: Entry, parts: set[sp.Basic]) -> Any:
    unknown, value = sp.Dummy(real=True), sp.Dummy(real=True)
    for part in sorted(parts, key=str):
        if node.has(part):
            try:
                roots = sp.solve(written.xreplace({part: unknown}) - value, unknown)
            except NotImplementedError:
                continue
            if len(roots) == 1:
                solved = node.xreplace({part: roots[0].xreplace({value: entry})})
                if not solved.has(*parts):
                    return solved
    return node


def _unify(pattern: Any, node: Any, indices: dict[sp.Symbol, Any]) -> bool:
    if pattern in indices:
        if indices[pattern] is None:
            indices[pattern] = node
        return bool(indices[pattern] == node)
    if not pattern.args or pattern.func != node.func or len(pattern.args) != len(node.args):
        return bool(pattern == node)
    return all(_unify(a, b, indices) for a, b in zip(pattern.args, node.args, strict=True))


def _assumptions(derivation: Derivation, step: str) -> Iterator[sp.Basic]:
    """What is assumed above the step, with the support of each law on the observed values."""
    lines = list(derivation.lines.values())[: list(derivation.lines).index(step) + 1]
    events = {event for line in lines for part in line.parts for event in part.atoms(Event)}
    observed = {e.variable: e.value for e in events if isinstance(e.value, sp.Indexed)}
    for condition in (condition for line in lines for condition in line.conditions):
        stated = condition.where.xreplace(observed) if isinstance(condition, Law) else condition
        if isinstance(stated, sp.logic.boolalg.Boolean) and not stated.has(Random, Density):
            yield from sp.And.make_args(_unnamed(stated))


def _is_about(condition: sp.Basic, known: set[sp.Symbol]) -> bool:
    mentioned = _free(condition)
    bears = bool(mentioned) or condition.has(Entry)
    return bears and not _strangers(condition) and mentioned <= known | set(free_indices(condition))
