"""Certified signs. Every decision that the refuter makes about a number is made here."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from flint import arb

from lossproof.refuter.limits import BITS, Abstain
from lossproof.refuter.numbers.forms import Forms, Polynomial
from lossproof.refuter.numbers.reals import Ball, Real, enclose

_POSITIVE = ("far", "positive", "exp", "power")
_recordings: list[dict[Ball, int]] = []


@contextmanager
def recording() -> Iterator[dict[Ball, int]]:
    """Collect the signs of varying values that are asked for meanwhile."""
    _recordings.append({})
    try:
        yield _recordings[-1]
    finally:
        _recordings.pop()


def is_recording() -> bool:
    return bool(_recordings)


def sign_within(value: Real, bits: int) -> int | None:
    """The sign, if this precision shows it."""
    if type(value) is not Ball:
        return 1 if value > 0 else -1 if value else 0
    found = _box_sign(value.box)
    return _box_sign(enclose(value, bits)) if found is None and bits > value.bits else found


def sign(value: Real) -> int:
    found = sign_within(value, BITS)
    if found is None:
        try:
            found = _sign_by_form(value)
        except Abstain:
            found = None
    for bits in (512, 4096):
        if found is None and not value.varying:
            found = sign_within(value, bits)
    if found is None:
        raise Abstain("cannot tell a value from zero")
    if _recordings and type(value) is Ball and value.varying:
        _recordings[-1][value] = found
    return found


def floor(value: Real) -> int:
    if type(value) is not Ball:
        return int(value.floor())
    if not (abs(value.box) < 2**100 and value.box.rad() < 0.25):
        raise Abstain("cannot round")
    nearest = int((value.box.mid() + 0.5).mid().floor().fmpz())
    below = nearest - (sign(value - nearest) < 0)
    if _recordings and value.varying:
        sign(value - (below if below < nearest else below + 1))  # the step's other edge
    return below


def is_whole(value: Real) -> bool:
    if type(value) is not Ball:
        return bool(value.q == 1)
    if value.operation in ("far", "index"):
        return True
    if value.varying and value.operation in ("add", "mul") and all(map(is_whole, value.args)):
        return True
    return sign(value - floor(value)) == 0


def as_integer(value: Real) -> int:
    if type(value) is not Ball:
        if value.q == 1:
            return int(value.p)
    elif not value.varying and is_whole(value):
        return floor(value)
    raise Abstain("an index or a limit is not an integer")


def _box_sign(box: arb) -> int | None:
    return 1 if box > 0 else -1 if box < 0 else 0 if box.is_zero() else None


def _sign_by_form(value: Ball) -> int | None:
    forms = Forms()
    top, bottom = forms.of(value)
    if (top := forms.reduced(top)).is_zero():
        return 0
    above, below = _polynomial_sign(forms, top), _polynomial_sign(forms, bottom)
    return above * below if above and below else None


def _polynomial_sign(forms: Forms, polynomial: Polynomial) -> int | None:
    """Gather the terms by their varying atoms. If those are positive, like signs decide."""
    groups: dict[tuple[tuple[int, int], ...], list] = {}
    for coefficient, powers in forms.terms(polynomial):
        varying = tuple((k, n) for k, n in powers.items() if forms.atoms[k].value.varying)
        if any(forms.atoms[k].value.operation not in _POSITIVE for k, _ in varying):
            return None
        fixed = {k: n for k, n in powers.items() if (k, n) not in varying}
        groups.setdefault(varying, []).append((coefficient, fixed))
    signs = {sign_within(forms.value(terms), BITS) for terms in groups.values()}
    return signs.pop() if len(signs) == 1 else None
