"""Read the objective off a derivation or a formula, and find the arguments in it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef

from lossproof.checking.derivation import Derivation
from lossproof.checking.lossform import LossForm
from lossproof.checking.statements import as_conditions
from lossproof.checking.verdict import Status
from lossproof.checking.verification import check_lines, cite
from lossproof.errors import InputError
from lossproof.language import ArgMax, Defined, Density, Event, ForAll, Law, Named, Optimum, Random
from lossproof.language.scoping import Symbols
from lossproof.losscheck.matrices import in_entries
from lossproof.losscheck.objective import (
    Argument,
    ArrayAxis,
    ArrayEntry,
    Objective,
    free_indices,
    free_symbols,
)
from lossproof.notation.text import show

_ADVICE = "pass prediction=, target= and extra=, here or to the derivation's as_loss"
_TARGET_NAMES = ("y", "t", "target", "label")
_ROW, _ROWS = sp.Dummy("i", integer=True), sp.Symbol("N", integer=True, positive=True)


def objective_of(
    source: Derivation | sp.Basic, equation: Any = None, given: Any = (), **parts: Any
) -> Objective:
    """`parts` may say which are the prediction, the target and the extra arguments."""
    if isinstance(source, Derivation):
        last = source.loss_form
        label = last.step if last and equation is None else _label(source, equation)
        name, form = source.name, source.loss_forms.get(label)
        side, derived = _checked_side(source, label)
        name = name if derived else f"{cite(label)} in {name}"
        assumed = list(_assumptions(source, label))
        known = free_symbols(*(part for line in source.lines.values() for part in line.parts))
        if form and (strays := set(form.fixed) - set(map(str, known))):
            raise InputError(f"{name}: as_loss fixes {min(strays)}, which stands in no line")
    elif equation is not None:
        raise InputError("equation= picks a line of a derivation, but a formula was given")
    else:
        name, form, side, derived, assumed = "the formula", None, source, False, []
    written = side.objective if isinstance(side, Optimum) else side
    written = -written if isinstance(side, ArgMax) else written
    loss = _summed(in_entries(_unfolded(written)))
    if loss.has(sp.I, sp.oo, -sp.oo, sp.zoo, sp.nan):
        raise InputError(f"{name}: only real, finite losses can be computed, not {show(written)}")
    assumed += [u for c in as_conditions(given) for u in sp.And.make_args(_unfolded(c))]
    assumed = list(map(in_entries, assumed))
    over = side.over if isinstance(side, Optimum) else ()
    parameters = _labels(*(sp.IndexedBase(u.name, real=True) if u.is_Matrix else u for u in over))
    if form and not any(parts.values()) and sp.Tuple(*form.arguments).has(sp.MatrixExpr):
        parts = {"prediction": form.predictions, "target": form.target, "extra": form.extra}
    if form is None or any(parts.values()):
        found = _inferred_form(name, loss, parameters, parts)
        form = replace(found, fixed=form.fixed, defaults=form.defaults) if form else found
    objective = _objective(name, loss, form, parameters, assumed, derived)
    return replace(objective, formula=show(written))


def _label(derivation: Derivation, equation: Any) -> str:
    """By default, that of the last step between optima."""
    if equation is not None:
        return str(equation)
    for line in reversed(derivation.lines.values()):
        if line.claim and line.kind == "step" and isinstance(line.claim.rhs, Optimum):
            return line.label
    raise InputError(
        f"{derivation.name} derives no loss: no step ends in an ArgMin or ArgMax. To compare "
        "with the right side of one line, pass its label as equation="
    )


def _checked_side(derivation: Derivation, label: str) -> tuple[Any, bool]:
    """The line's right side, and whether it is derived. If it is an optimum, it has to be."""
    line = derivation.lines.get(label)
    if line is None or line.claim is None:
        labels = ", ".join(u.label for u in derivation.lines.values() if u.claim)
        raise InputError(f"{derivation.name} has no equation {label!r} to compute; it has {labels}")
    if line.kind != "step":
        return line.claim.rhs, False
    derived = isinstance(line.claim.rhs, Optimum)
    step = next(step for step in check_lines(derivation) if step.label == label)
    if step.status is Status.REFUTED or (derived and step.status is not Status.PROVED):
        raise InputError(
            f"{derivation.name}: {cite(label)} is {step.status}, not proved, so there is no "
            f"derived loss to compare with. {step.reason}".rstrip()
        )
    return line.claim.rhs, derived


def _summed(loss: sp.Expr) -> sp.Expr:
    """The loss of row i stands for the sum over the rows."""
    subscripts = {index for entry in loss.atoms(sp.Indexed) for index in entry.indices}
    for index in sorted(subscripts & free_symbols(loss), key=str, reverse=True):
        loss = sp.Sum(loss, (index, 1, _ROWS))
    return loss


def _inferred_form(name: str, loss: sp.Expr, parameters: set, parts: Mapping[str, Any]) -> LossForm:
    """Unless told: the one function of the parameters, and the one array of data."""
    families = _families(loss)
    members = families or sorted(free_symbols(loss), key=str)

    def resolved(part: Any) -> Any:
        """A whole array, or a name, stands for an entry."""
        if isinstance(part, tuple | list):
            return tuple(map(resolved, part))
        if not isinstance(part, str | sp.IndexedBase | sp.MatrixExpr):
            return part
        heads = {_head(u): u for u in (*free_symbols(loss), *families)}
        heads = {head.rstrip("′"): u for head, u in heads.items()} | heads
        if str(part) not in heads:
            raise InputError(f"{name} has no {part}; it has {', '.join(sorted(heads))}")
        return heads[str(part)]

    def only(what: str, found: list[sp.Expr]) -> sp.Expr:
        if len(found) != 1:
            seen = f"it could be {' or '.join(map(_head, found))}" if found else "there is none"
            raise InputError(f"{name}: cannot tell the {what}, as {seen}; {_ADVICE}")
        return found[0]

    prediction, target, extra = (resolved(parts.get(u)) for u in ("prediction", "target", "extra"))
    if prediction is None and parameters:
        learned = [part for part in families if _labels(part) & parameters]
        functions = [part for part in learned if isinstance(part, AppliedUndef)]
        scalars = sorted(free_symbols(loss) & parameters, key=str)
        prediction = only("prediction", functions or learned or scalars)
    elif prediction is None:
        others = [u for u in members if u != target and not sp.Tuple(extra or ()).has(u)]
        others = [u for u in others if target or not _is_target(u)]
        prediction = only("prediction", others)
    form = LossForm.of("", prediction, target, extra)
    known = tuple(Argument("", u, _axes(_unfolded(u), loss), True) for u in form.arguments)
    rewritten = _over_entries(loss, known)
    rest = _families(rewritten)
    data = [
        u for u in (rest if families else free_symbols(rewritten)) if not _labels(u) & parameters
    ]
    data = [u for u in data if _is_target(u)] or (data if parameters and families else [])
    if target is None and data:
        target = only("target", data)
    return replace(form, target=target, extra=(*form.extra, *(u for u in rest if u != target)))


def _objective(
    name: str, loss: sp.Expr, form: LossForm, parameters: set, assumed: list, derived: bool
) -> Objective:
    arguments = _arguments(form, sp.Tuple(loss, *assumed), parameters, derived)
    target = None if form.target is None else len(form.predictions)
    learned = [argument.learned for argument in arguments]
    if not all(learned[: len(form.predictions)]) or (target and learned[target]):
        raise InputError(
            f"{name}: a prediction must depend on the parameters and the target must not, but "
            f"the arguments are {', '.join(map(show, form.arguments))}"
        )
    expression = _over_entries(loss, arguments)
    if left := sorted(map(show, _unknowns(expression) | (free_symbols(expression) & parameters))):
        raise InputError(
            f"{name}: the loss also depends on {', '.join(left)}, which is not among its "
            f"arguments; {_ADVICE}"
        )
    used = {entry.position for entry in expression.atoms(ArrayEntry)}
    if unused := [u for n, u in enumerate(form.arguments) if n not in used]:
        raise InputError(f"{name}: the loss does not depend on {show(unused[0])}")

    sizes = free_symbols(*(length for argument in arguments for length in argument.lengths))
    symbols = {s.name: s for s in sorted(free_symbols(expression) - sizes, key=str)}
    stated = {symbols[u]: v for u, v in {**form.defaults, **form.fixed}.items() if u in symbols}
    hyperparameters = stated | {s: None for s in symbols.values() if s not in stated}
    pinned = frozenset(symbols[u] for u in form.fixed if u in symbols)
    assumed = [_over_entries(condition, arguments) for condition in assumed]
    if not derived:  # no proof has shown that the logarithms are defined
        assumed += [u.args[0] > 0 for u in expression.atoms(sp.log) if not u.has(sp.Sum, sp.exp)]
    if sp.false in assumed:
        raise InputError(f"{name}: no real arguments meet the conditions")
    conditions = tuple(c for c in assumed if _is_about(c, sizes | set(hyperparameters)))
    if not derived and not any(argument.axes for argument in arguments):  # one example's loss
        rows = {ArrayEntry(n): ArrayEntry(n, _ROW) for n in range(len(arguments))}
        expression = sp.Sum(expression.xreplace(rows), (_ROW, 1, _ROWS))
        conditions = tuple(condition.xreplace(rows) for condition in conditions)
        arguments = tuple(replace(u, axes=(ArrayAxis(_ROW, 1, _ROWS),)) for u in arguments)
    return Objective(
        name, "", derived, expression, arguments, target, conditions, hyperparameters, pinned
    )


def _arguments(
    form: LossForm, summed: sp.Basic, parameters: set, derived: bool
) -> tuple[Argument, ...]:
    """`summed` has the assumptions too, as an axis of classes may show only in Σₖ pₖ = 1."""
    roles = {} if form.further_predictions else {form.prediction: "prediction"}
    roles = {**roles, form.target: "target"} if derived else {}
    names = form.names or [roles.get(part) or _head(part).rstrip("′") for part in form.arguments]
    if not parameters:  # then they are what the predictions share, such as θ in h(xᵢ, θ)
        parameters = Symbols(*form.predictions).subscripts - Symbols(summed).bound
    return tuple(
        Argument(
            name if names.count(name) == 1 else f"{name}{n + 1}",
            _unfolded(part),
            _axes(_unfolded(part), summed, as_written=isinstance(form.prediction, sp.Indexed)),
            bool(_labels(_unfolded(part)) & parameters)
            or (not derived and part in form.predictions),
            default=form.defaults.get(name),
        )
        for n, (name, part) in enumerate(zip(names, form.arguments, strict=True))
    )


def _axes(written: sp.Expr, summed: sp.Basic, *, as_written: bool = False) -> tuple[ArrayAxis, ...]:
    """In the order of the subscripts, or else of the sums."""
    axes: dict[sp.Symbol, ArrayAxis] = {}
    for index, first, last in _ranges(summed):
        if index in free_symbols(written) and index not in axes:
            if not first.is_Integer or len(free_symbols(last)) > 1:
                raise InputError(f"cannot make arrays for a range from {first} to {last}")
            axes[index] = ArrayAxis(index, int(first), last - first + 1)
    order = Symbols(written).free if as_written else axes
    return tuple(axes[index] for index in order if index in axes)


def _head(part: sp.Expr) -> str:
    """The name of the array or function, as in log π(xᵢ)."""
    first = min(_unknowns(part), key=str, default=part)
    return str(getattr(first, "base", first.func if isinstance(first, AppliedUndef) else first))


def _is_target(part: sp.Expr) -> bool:
    """A document's reader primes a letter that has several uses."""
    return _head(part).rstrip("′") in _TARGET_NAMES


def _families(expression: sp.Basic) -> list[sp.Expr]:
    """One member of each array and unknown function: the one with the plainest subscripts."""
    members = sorted(
        _unknowns(expression),
        key=lambda u: (len(u.atoms(sp.Indexed)), -len(free_symbols(u)), u.sort_key()),
    )
    return sorted({_head(u): u for u in reversed(members)}.values(), key=str)


def _unknowns(node: sp.Basic) -> set[sp.Basic]:
    """The outermost parts that have no number yet."""
    if isinstance(node, sp.Indexed | sp.IndexedBase | AppliedUndef | Random | Density):
        return {node}
    return set().union(*map(_unknowns, node.args))


def _labels(*expressions: sp.Basic) -> set[sp.Basic]:
    """The symbols and arrays mentioned, indices aside."""
    arrays = {array for part in expressions for array in part.atoms(sp.IndexedBase)}
    return arrays | free_symbols(*(u for u in expressions if not isinstance(u, sp.Indexed)))


def _unfolded(node: Any) -> Any:
    """Without names or defined functions, and with a condition's indices left free."""
    if isinstance(node, Named | Defined):
        return _unfolded(node.value if isinstance(node, Named) else node.expansion)
    if isinstance(node, ForAll):
        inner = node.condition
        narrows = isinstance(inner, sp.Implies) and not _unknowns(inner.args[0])
        return _unfolded(inner.args[1] if narrows else inner)
    return node.func(*map(_unfolded, node.args)) if node.has(Named, Defined, ForAll) else node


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
                return ArrayEntry(position, *map(rewritten, indices.values()))
        if not part.args or isinstance(part, sp.Indexed | sp.IndexedBase | AppliedUndef):
            return part
        return part.func(*map(rewritten, part.args))

    node = rewritten(node)
    # SymPy spreads a prediction such as a·x + b through y − a·x − b, so solve it for a part.
    for position, argument in enumerate(arguments):
        written = argument.written
        if written.args and not _unknowns(written) & {written} and not written.has(sp.Sum):
            parts = _unknowns(written)
            parts |= free_symbols(written) - {axis.index for axis in argument.axes}
            entry = ArrayEntry(position, *(axis.index for axis in argument.axes))
            node = _eliminated(node, written, entry, parts)
    return node


def _eliminated(node: Any, written: sp.Expr, entry: ArrayEntry, parts: set[sp.Basic]) -> Any:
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
    in_force = (line for line in lines if line.scope is None or step in line.scope)
    for condition in (condition for line in in_force for condition in line.conditions):
        stated = condition.where.xreplace(observed) if isinstance(condition, Law) else condition
        if isinstance(stated, sp.logic.boolalg.Boolean) and not stated.has(Random, Density):
            yield from sp.And.make_args(_unfolded(stated))


def _is_about(condition: sp.Basic, known: set[sp.Symbol]) -> bool:
    mentioned = free_symbols(condition)
    bears = bool(mentioned) or condition.has(ArrayEntry)
    return bears and not _unknowns(condition) and mentioned <= known | set(free_indices(condition))
