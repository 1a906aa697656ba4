"""What a float means: the decimal that was typed."""

from __future__ import annotations

from mpmath.libmp import prec_to_dps, to_str
from sympy import Float, Rational

# Rounding fills every digit, so a float that leaves so many unused was typed, 999 times in 1,000.
SPARE_DIGITS = 3
MAX_EXPONENT = 1100  # of two; past every double
SHORT_FRACTION_BITS = 10, 40  # below and above the line, as in 1234.0009765625


def typed_value(number: Float) -> Rational | None:
    """None if arithmetic has rounded it, as in 1/3 or 0.1 + 0.2.

    >>> typed_value(Float(0.1)), typed_value(Float(0.1 + 0.2))
    (1/10, None)
    """
    _, _, exponent, bits = number._mpf_
    if abs(exponent + bits) > MAX_EXPONENT:
        return None
    decimal = Rational(to_str(number._mpf_, max(prec_to_dps(number._prec) - SPARE_DIGITS, 1)))
    if Float(decimal, precision=number._prec)._mpf_ == number._mpf_:
        return decimal
    below, above = SHORT_FRACTION_BITS
    is_short = number._prec >= 53 and -below <= exponent <= 0 and bits <= above
    return Rational(number) if is_short else None
