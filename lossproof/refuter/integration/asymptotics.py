"""What a formula does for all t beyond some start: its sign, and the size of its tail.

There it is exactly a sum of terms c · exp(Σ p · m(t)), where each m(t) is t^b (log t)^j or
log log t. A coefficient c or p is a number, or a varying ball that holds for every such t.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import cmp_to_key, reduce
from typing import NamedTuple

from flint import arb, fmpq

from lossproof.refuter.integration.tracing import Divergent, is_varying
from lossproof.refuter.limits import Abstain, Undefined, meter
from lossproof.refuter.numbers import functions
from lossproof.refuter.numbers.jets import Value, differentiate
from lossproof.refuter.numbers.reals import HALF, ONE, ZERO, Ball, Real
from lossproof.refuter.numbers.signs import sign

Growth = tuple[fmpq, fmpq]  # (b, j), which sort by how fast they grow
Exponent = dict[Growth, Real]
LOG, LOG_LOG = (ZERO, ONE), (ZERO, ZERO)
MAX_TERMS, MAX_EXPANDED = 6, 4
_SMOOTH: dict[str, Callable[[Value], Value]] = {
    "sin": functions.sin,
    "cos": functions.cos,
    "atan": functions.atan,
    "erf": functions.erf,
    "erfc": functions.erfc,
    "asin": functions.asin,
    "asinh": functions.asinh,
    "acosh": functions.acosh,
    "gamma": functions.gamma,
    "lgamma": functions.loggamma,
    "digamma": lambda x: functions.polygamma(ZERO, x),
}


class AsymptoticTerm(NamedTuple):
    factor: Real
    exponent: Exponent

    def times(self, other: AsymptoticTerm) -> AsymptoticTerm:
        meter.spend(3)
        return AsymptoticTerm(self.factor * other.factor, _plus(self.exponent, other.exponent))

    def raised(self, n: Real) -> AsymptoticTerm:
        return AsymptoticTerm(functions.power(self.factor, n), _plus({}, self.exponent, n))


Expansion = list[AsymptoticTerm]  # the largest term first


def power_of_t(n: int | fmpq, factor: Real = ONE) -> AsymptoticTerm:
    return AsymptoticTerm(factor, {LOG: fmpq(n)} if n else {})


class Asymptotics:
    """The variable is `anchor + direction / t`, or `direction · t` if there is no anchor."""

    def __init__(self, variable: Ball, anchor: Real | None, direction: int, start: int) -> None:
        self._log_start = arb(start).log()  # above 1
        self._start = arb(start)
        step = power_of_t(1 if anchor is None else -1, fmpq(direction))
        self._known = {variable: self._add([step], [] if anchor is None else _constant(anchor))}
        self._stretch = power_of_t(0 if anchor is None else -2)  # |dz/dt|

    def sign(self, value: Real) -> int:
        terms = self._expansion(value)
        if not terms:
            return 0
        return sign(_within(self._range(self._relative(terms, terms[0].exponent))))

    def stays_large(self, value: Real) -> bool:
        """Whether it certainly does not tend to 0."""
        terms = self._expansion(value)
        return bool(terms and _trend(terms[0].exponent) >= 0 and sign(terms[0].factor))

    def tail(self, value: Real, *, discrete: bool = False) -> arb:
        """The integral over this end, or the sum over the integers from the start on."""
        terms = [term.times(self._stretch) for term in self._expansion(value)]
        if terms and _is_too_large(terms[0].exponent) and sign(terms[0].factor):
            raise Divergent("it diverges")
        return sum((_box(c) * self._area(e, discrete) for c, e in terms), arb(0))

    def _area(self, exponent: Exponent, discrete: bool) -> arb:
        """Under exp(exponent), from the start on."""
        over_log = _plus(exponent, {LOG: ONE})
        lead, rate = self._decay(over_log)
        rate /= self._largest_ratio(LOG, lead)  # now exp(exponent) ≤ t^(rate - 1)
        area = self._start**rate / -rate
        most = area + self._start ** (rate - 1) if discrete else area
        is_exact = exponent.keys() == {LOG} and not is_varying(exponent[LOG])
        return most.union(area if is_exact else 0)

    def _decay(self, exponent: Exponent) -> tuple[Growth, arb]:
        """m and q < 0 with exponent ≤ q m(t). They are equal if it has one fixed term."""
        lead = max(exponent, default=LOG)
        rate = _box(exponent.get(lead, ZERO))
        for growth, p in exponent.items():
            if growth != lead and not _box(p) < 0:
                rate += _box(p).abs_upper() * self._largest_ratio(growth, lead)
        if not rate < 0:
            raise Abstain("a term that is not seen to decay")
        return lead, rate

    def _largest_ratio(self, top: Growth | None, bottom: Growth) -> arb:
        """An upper bound on one growth, or on 1, over another."""
        log = self._log_start
        if bottom == LOG_LOG and top is None:
            return 1 / log.log()
        if top == LOG_LOG:
            at = log.max(arb.const_e())
            return at.log() / at * self._largest_ratio(LOG, bottom)
        b, j = (low - high for high, low in zip(top or (ZERO, ZERO), bottom, strict=True))
        if (b, j) < (ZERO, ZERO):
            raise Abstain("a ratio without a bound")
        at = log.max(arb(-j / b)) if b else log
        return (-at * b).exp() * at ** arb(-j)

    def _range(self, terms: Expansion) -> arb:
        """All values of a sum whose terms are constant or decay."""
        total = arb(0)
        for factor, exponent in terms:
            meter.spend(8)
            size = arb(1)
            if exponent:
                lead, rate = self._decay(exponent)
                size = (rate / self._largest_ratio(None, lead)).upper().exp().union(0)
            total += _box(factor) * size
        return total

    def _relative(self, terms: Expansion, unit: Exponent) -> Expansion:
        return [AsymptoticTerm(c, _plus(exponent, unit, -ONE)) for c, exponent in terms]

    def _add(self, *sums: Expansion) -> Expansion:
        merged: Expansion = []
        for term in sorted((term for each in sums for term in each), key=cmp_to_key(_compare)):
            if merged and not _compare(merged[-1], term):
                term = term._replace(factor=merged.pop().factor + term.factor)
            if not _vanishes(term.factor):
                merged.append(term)
        if len(merged) > MAX_TERMS:
            unit = merged[MAX_TERMS - 1].exponent
            rest = self._range(self._relative(merged[MAX_TERMS - 1 :], unit))
            merged[MAX_TERMS - 1 :] = [AsymptoticTerm(_within(rest), unit)]
        return merged

    def _multiply(self, first: Expansion, second: Expansion) -> Expansion:
        return self._add([a.times(b) for a in first for b in second])

    def _expansion(self, value: Real) -> Expansion:
        try:
            return self._of(value)
        except Undefined:
            raise Abstain("a branch that is not taken at this end") from None

    def _of(self, value: Real) -> Expansion:
        if not is_varying(value):
            return _constant(value)
        if value not in self._known:
            self._known[value] = self._expand(value.operation, value.args)
        return self._known[value]

    def _expand(self, operation: str, args: tuple[Real, ...]) -> Expansion:
        if operation in ("add", "mul"):
            each = list(map(self._of, args))
            return self._add(*each) if operation == "add" else reduce(self._multiply, each)
        x = self._of(args[0])
        if operation in ("whole_power", "power"):
            if is_varying(args[1]):
                return self._exp(self._multiply(self._of(args[1]), self._log(x)))
            return self._power(x, args[1])
        if operation in ("exp", "log"):
            return self._exp(x) if operation == "exp" else self._log(x)
        if operation == "cos_pi" or (operation in ("sin", "cos") and _grows(x)):
            return _constant(_within(arb(0, 1)))
        if operation not in _SMOOTH:
            raise Abstain(f"no expansion of {operation}")
        return self._at_infinity(operation, x) if _grows(x) else self._near(_SMOOTH[operation], x)

    def _near(self, function: Callable[[Value], Value], x: Expansion) -> Expansion:
        """f(c + small) = f(c) + small · f'(somewhere between), by the mean value theorem."""
        small = [term for term in x if term.exponent]
        centre = next((term.factor for term in x if not term.exponent), ZERO)
        slope = differentiate(function, _within(self._range(x)), []) if small else ZERO
        return self._add(_constant(function(centre)), self._multiply(small, _constant(slope)))

    def _factored(self, x: Expansion) -> tuple[AsymptoticTerm, Expansion]:
        """x as its largest term times (1 + small)."""
        if not x:
            raise Abstain("a root or a log of zero")
        inverse = x[0].raised(-ONE)
        return x[0], [power_of_t(0), *(term.times(inverse) for term in x[1:])]

    def _power(self, x: Expansion, n: Real) -> Expansion:
        if type(n) is fmpq and n.q == 1 and 0 < n <= MAX_EXPANDED:
            return reduce(self._multiply, [x] * int(n.p))
        if len(x) == 1:
            return [x[0].raised(n)]
        lead, rest = self._factored(x)
        if not self._range(rest) > 0:
            raise Abstain("a base that may be zero")
        return self._multiply([lead.raised(n)], self._near(lambda u: functions.power(u, n), rest))

    def _log(self, x: Expansion) -> Expansion:
        lead, rest = self._factored(x)
        large = [
            AsymptoticTerm(p * _within(arb(0.5, 0.5)), {LOG_LOG: ONE})  # log log t < log t
            if growth == LOG_LOG
            else AsymptoticTerm(p, _plus({}, {LOG: growth[0], LOG_LOG: growth[1]}))
            for growth, p in lead.exponent.items()
        ]
        size = _constant(functions.log(lead.factor))
        return self._add(large, size, self._near(functions.log, rest))

    def _exp(self, x: Expansion) -> Expansion:
        result = self._near(functions.exp, [term for term in x if not _grows([term])])
        for factor, exponent in (term for term in x if _grows([term])):
            b, j = exponent.get(LOG, ZERO), exponent.get(LOG_LOG, ZERO)
            if exponent.keys() <= {LOG, LOG_LOG} and type(b) is type(j) is fmpq:
                part = AsymptoticTerm(ONE, {(b, j): factor})
            else:
                part = self._fast_decay(factor, exponent)
            result = self._multiply(result, [part])
        return result

    def _fast_decay(self, factor: Real, exponent: Exponent) -> AsymptoticTerm:
        """exp(-exp t) and the like, as a part of exp(-c t^b)."""
        b = fmpq(3) if max(exponent) > LOG else fmpq(1, 4)
        ratio = self._range([AsymptoticTerm(ONE, _plus({LOG: b}, exponent, -ONE))])
        if not _box(factor) < 0:
            raise Abstain("a term that grows too fast")
        rate = _within((_box(factor) / ratio.abs_upper()).upper())
        return AsymptoticTerm(_within(arb(0.5, 0.5)), {(b, ZERO): rate})

    def _at_infinity(self, operation: str, x: Expansion) -> Expansion:
        inverse = self._power(x, -ONE)
        way, share = sign(x[0].factor), _constant(_within(arb(0.5, 0.5)))

        def scaled(terms: Expansion, by: Real) -> Expansion:
            return self._multiply(terms, _constant(by))

        if operation == "atan":
            rest = scaled(self._near(functions.atan, inverse), -ONE)
            return self._add(_constant(functions.pi() * fmpq(way, 2)), rest)
        if operation in ("erf", "erfc"):  # 0 < erfc |x| < exp(-x²)
            rest = self._multiply(share, self._exp(scaled(self._multiply(x, x), -ONE)))
            if operation == "erf":
                return self._add(_constant(fmpq(way)), scaled(rest, fmpq(-way)))
            return self._add(_constant(fmpq(1 - way)), scaled(rest, fmpq(way)))
        log, error = self._log(x), self._multiply(share, inverse)
        if operation == "digamma":  # between log x - 1/x and log x
            return self._add(log, scaled(error, -ONE))
        if operation not in ("gamma", "lgamma"):
            raise Abstain(f"no expansion of {operation}")
        stirling = self._add(
            self._multiply(self._add(x, _constant(-HALF)), log),
            scaled(x, -ONE),
            _constant(functions.log(2 * functions.pi()) * HALF),
            scaled(error, fmpq(1, 12)),
        )
        return self._exp(stirling) if operation == "gamma" else stirling


def _box(value: Real) -> arb:
    return value.box if type(value) is Ball else arb(value)


def _within(box: arb) -> Ball:
    if not box.is_finite():
        raise Abstain("a coefficient without a bound")
    return Ball("unknown", box)


def _constant(value: Real) -> Expansion:
    return [] if _vanishes(value) else [power_of_t(0, value)]


def _vanishes(value: Real) -> bool:
    if type(value) is not Ball:
        return not value
    if not value.varying and value.box.contains(0):
        with suppress(Abstain):
            return not sign(value)
    return False


def _plus(first: Exponent, second: Exponent, times: Real = ONE) -> Exponent:
    total = dict(first)
    for growth, p in second.items():
        is_opposite = total.get(growth) is p and times == -1
        total[growth] = ZERO if is_opposite else total.get(growth, ZERO) + p * times
        if _vanishes(total[growth]):
            del total[growth]
    return total


def _trend(exponent: Exponent) -> int:
    """1 if its exp grows, -1 if it decays, and 0 if it is constant."""
    return sign(exponent[max(exponent)]) if exponent else 0


def _compare(first: AsymptoticTerm, second: AsymptoticTerm) -> int:
    meter.spend(3)
    return _trend(_plus(second.exponent, first.exponent, -ONE))


def _grows(x: Expansion) -> bool:
    return bool(x) and _trend(x[0].exponent) > 0


def _is_too_large(exponent: Exponent) -> bool:
    """Its exp is in the end at least 1/(t log t)."""
    return _trend(_plus(exponent, {LOG: ONE, LOG_LOG: ONE})) >= 0
