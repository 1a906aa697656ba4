"""Terms: polynomials with rational coefficients over opaque atoms.

Every term has a value everywhere, so no law here needs a side condition. Whether the user's
expression is defined is a separate goal, set by `reading`. The atoms mean:

    var, map, random   a number; an array or a function; a random variable
    apply(f, *xs)      f at xs, after the partial derivatives that the label lists
    group(u)           u, not yet multiplied out
    inv(u)             1/u, and 0 at 0
    log(u)             log |u|, and 0 at 0
    pow(b, e)          |b|^e, times (-1)^floor(e) if b < 0; at b = 0 it is 1 if e = 0, else 0
    test(u)            1 if the sign of u is in the label, else 0
    order(a, b)        the sign of a - b
    sum(lo, hi, f)     a range reversed beyond empty counts negatively, so sums always split
    prod(lo, hi, f)    1 if hi < lo
    gamma, polygamma   0 at a pole; the label is polygamma's order
    exp, abs, floor, sin, cos, atan, erf, pi
    event, each, density, slot   see `probability`
    trace, det, table and others  see `matrices`
    mean, finite   see `expectation`
    integral, series and their kin   see `domains`

Building a term applies the ring laws, exp(a + b) = exp(a) exp(b), and the linearity of sums.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple, cast
from weakref import WeakValueDictionary
from zlib import crc32

from lossproof.kernel.limits import TooLarge, spend

Number = int | Fraction
Monomial = tuple[tuple["Atom", Number], ...]  # only exp atoms have powers other than 1, 2, ...

NEG, ZERO, POS = 1, 2, 4  # a set of signs is a bit mask
ANY, NONNEG, NONPOS, NONZERO = NEG | ZERO | POS, ZERO | POS, NEG | ZERO, NEG | POS
LEAVES = ("var", "map", "random", "bound")
TOTALS = ("integral", "integrable", "series", "summable")
MEANS = ("mean", "finite")
BINDERS = ("sum", "prod", "each", "table", "row", *TOTALS, *MEANS)
REAL_BINDERS = ("integral", "integrable", *MEANS)  # the others bind an integer
MAX_BITS = 100_000
SECOND = "'"  # the tag of a parameter's second value in a ranking
_DIGEST_BITS = 64  # a key is a size, followed by a digest of so many bits


class KernelError(Exception):
    """A rule does not apply, or a statement cannot be read."""


class Unsupported(KernelError):
    """A statement's meaning is clear, but the kernel has no rules for it. It may be refuted."""


def require(condition: object, message: str, *details: object) -> None:
    if not condition:
        raise KernelError(message.format(*details) if details else message)


def require_supported(condition: object, message: str, *details: object) -> None:
    if not condition:
        raise Unsupported(message.format(*details))


class Name(NamedTuple):
    text: str
    integer: bool = False
    tag: str = ""  # sets apart a user's symbol, its second copy in a ranking, and our own


class Atom:
    """There is one object per atom, so equality is identity."""

    __slots__ = ("__weakref__", "args", "free", "head", "height", "integer", "key", "label", "term")

    def __init__(self, head: str, label: Any, args: tuple[Term, ...]) -> None:
        self.head, self.label = head, label
        # Sorted, so that it does not matter which equal term was built first.
        self.args = tuple(
            Term(dict(sorted(a.parts.items(), key=_part_key))) if len(a.parts) > 1 else a
            for a in args
        )
        self.free: frozenset[Atom] = frozenset([self] if head in LEAVES else ())
        self.free = self.free.union(*(arg.free for arg in self.args))
        self.height: int = max((a.height for arg in args for a in arg.atoms), default=0)
        if head in BINDERS:
            self.free, self.height = self.free - {_bound(label)}, max(self.height, label)
        self.integer: bool = (
            head in ("bound", "test", "floor")
            or (head in ("var", "map") and label.integer)
            or (head == "apply" and not label and args[0].integer)
            or (head in ("group", "abs", "sum", "prod") and args[-1].integer)
        )
        # Size, then a digest of integers alone: the same order on every machine.
        keys = [arg.key for arg in self.args]
        digest = hash((crc32(f"{head}{label}".encode()), *keys)) % 2**_DIGEST_BITS
        self.key: int = (1 + sum(key >> _DIGEST_BITS for key in keys)) << _DIGEST_BITS | digest
        self.term = Term({((self, 1),): 1})

    @property
    def is_second(self) -> bool:
        return self.head in ("var", "map") and self.label.tag == SECOND


class Term:
    __slots__ = ("_atoms", "_free", "_hash", "parts")

    def __init__(self, parts: dict[Monomial, Number]) -> None:
        self.parts = parts
        self._atoms: tuple[Atom, ...] | None = None
        self._free: frozenset[Atom] | None = None
        self._hash: int | None = None

    @property
    def free(self) -> frozenset[Atom]:
        if self._free is None:
            for monomial, coefficient in self.parts.items():
                require(coefficient and type(coefficient) in _EXACT, "bad coefficient")
                require(len(dict(monomial)) == len(monomial), "an atom is listed twice")
                for a, n in monomial:
                    if type(n) is not int or n < 1:
                        require(a.head == "exp" and type(n) in _EXACT, "bad power")
            self._free = frozenset().union(*(a.free for a in self.atoms))
        return self._free

    @property
    def atoms(self) -> tuple[Atom, ...]:
        if self._atoms is None:
            self._atoms = tuple({a: None for monomial in self.parts for a, _ in monomial})
        return self._atoms

    @property
    def atom(self) -> Atom | None:
        """The atom that this term is, if it is one."""
        if len(self.parts) != 1:
            return None
        ((monomial, coefficient),) = self.parts.items()
        return monomial[0][0] if coefficient == len(monomial) == 1 == monomial[0][1] else None

    @property
    def number(self) -> Number | None:
        return self.parts.get((), 0) if len(self.parts) == (() in self.parts) else None

    @property
    def integer(self) -> bool:
        whole = all(c.denominator == 1 for c in self.parts.values())
        return whole and all(a.integer for a in self.atoms)

    @property
    def key(self) -> int:
        parts = sorted(map(_part_key, self.parts.items()))
        size = sum(1 + sum(key >> _DIGEST_BITS for key, _ in monomial) for monomial, _ in parts)
        return size << _DIGEST_BITS | hash(tuple(parts)) % 2**_DIGEST_BITS

    @property
    def size(self) -> int:
        return self.key >> _DIGEST_BITS

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Term) and self.parts == other.parts

    def __hash__(self) -> int:
        if self._hash is None:
            self._hash = hash(frozenset(self.parts.items()))
        return self._hash

    def __bool__(self) -> bool:
        return bool(self.parts)

    def __add__(self, other: Term | Number) -> Term:
        return add((self, lift(other)))

    def __neg__(self) -> Term:
        return Term({monomial: -c for monomial, c in self.parts.items()})

    def __sub__(self, other: Term | Number) -> Term:
        return self + -other

    def __rsub__(self, other: Number) -> Term:
        return -self + other

    def __mul__(self, other: Term | Number) -> Term:
        right = lift(other).parts.items()
        length = len(next(iter(self.parts), ()))
        spend(len(self.parts) * len(right) * (1 + length // 4))
        if other == 1:
            return self
        return _collect((_times(m, n), c * d) for m, c in self.parts.items() for n, d in right)

    def __pow__(self, n: int) -> Term:
        require(type(n) is int and n >= 0, "a polynomial's power is a natural number")
        if n < 2:
            return self if n else lift(1)
        bits = max((abs(c.numerator) * c.denominator for c in self.parts.values()), default=1)
        if (bits.bit_length() - 1) * n > MAX_BITS:
            raise TooLarge(f"a number has more than {MAX_BITS:,} bits")
        half = self ** (n // 2)
        return half * half * self if n % 2 else half * half

    __radd__, __rmul__ = __add__, __mul__


def lift(value: Term | Number) -> Term:
    return value if isinstance(value, Term) else Term({(): _tidy(value)} if value else {})


def add(terms: Iterable[Term]) -> Term:
    return _collect(part for term in terms for part in term.parts.items())


def multiply(terms: Iterable[Term]) -> Term:
    result = None
    for term in terms:
        result = term if result is None else result * term
    return lift(1) if result is None else result


def sign_of(number: Number) -> int:
    return POS if number > 0 else NEG if number < 0 else ZERO


def leaf(head: str, name: Name) -> Atom:
    require(head in ("var", "map", "random"), "not a kind of leaf")
    return _intern(head, name, ())


def make(head: str, *operands: Term | Number, label: Any = None) -> Term:
    """Apply a function to terms."""
    require(head not in LEAVES + BINDERS, "leaves and binders have their own constructors")
    args = tuple(map(lift, operands))
    value = args[0].number if args else None
    if head == "exp":
        factors = ((_intern("exp", None, (Term({m: 1}),)), c) for m, c in args[0].parts.items())
        return Term({tuple(sorted(factors, key=_factor_key)): 1})
    if head == "group" and len(args[0].parts) < 2:
        return args[0]
    if head == "inv" and value is not None:
        return lift(value and Fraction(1) / value)
    if head == "test" and value is not None:
        return lift(int(bool(sign_of(value) & label)))
    if head == "apply":
        base = args[0].atom
        require(base and base.head in ("map", "random"), "a single number has no entries")
    if head == "event":
        plain = (*subscripts(args[0]), args[1])
        require(not any(map(is_random, plain)), "a value or a subscript is itself random")
    return _intern(head, label, args).term


def is_random(term: Term) -> bool:
    return any(a.head == "random" for a in term.free)


def family(variable: Term) -> Name:
    """The name of Z, for Z or Z[i]. Its tag is the kind of variable."""
    a = variable.atom
    base = a.args[0].atom if a and a.head == "apply" else a
    require(base and base.head == "random", "not a random variable")
    return cast(Atom, base).label


def subscripts(variable: Term) -> tuple[Term, ...]:
    family(variable)
    return variable.atoms[0].args[1:]


def bind(head: str, index: Atom, low: Term | Number, high: Term | Number, body: Term) -> Term:
    """Sum or multiply `body` over a range. The index loses its name."""
    low, high = lift(low), lift(high)
    whole = head not in REAL_BINDERS
    require(head in BINDERS and index.head == "var" and index.integer == whole, "not an index")
    ends = [low, high]
    if head in TOTALS:
        require(all(u.atom and u.atom.head == "end" for u in ends), "not the end of a domain")
        finite = [bool(u.atoms[0].args) for u in ends]
        require(not whole or finite == [True, False], "a series runs from an integer upwards")
        ends = [arg for u in ends for arg in u.atoms[0].args]
    if head in MEANS:
        at = [u for variable in high.atoms for u in subscripts(variable.term)]
        require(all(u.integer or (u.atom and u.atom.head == "slot") for u in at), "bad subscript")
        low = low if high.atoms else lift(0)
    integers = not whole or all(u.integer for u in ends)
    require(integers, "the ends of a range must be known to be integers")

    def close(inner: Term) -> Term:
        # Numbered above every binder inside it, so none of them can capture it.
        height = 1 + max((a.height for a in inner.atoms), default=0)
        return _intern(head, height, (low, high, _rename(inner, index, _bound(height)))).term

    if head != "sum":
        return close(body)
    sums = []
    for monomial, coefficient in body.parts.items():
        inside = tuple(factor for factor in monomial if index in factor[0].free)
        outside = tuple(factor for factor in monomial if index not in factor[0].free)
        total = close(Term({inside: 1})) if inside else high - low + 1
        sums.append(total * Term({outside: coefficient}))
    return add(sums)


def fresh(taken: Iterable[Atom], *, integer: bool = True) -> Atom:
    """The first variable of our own that is not taken."""
    numbers = {a.label.text for a in taken if a.head == "var" and a.label.tag == "fresh"}
    text = next(str(n) for n in range(len(numbers) + 1) if str(n) not in numbers)
    return leaf("var", Name(text, integer, "fresh"))


def unbind(binder: Atom, taken: Iterable[Atom] = ()) -> tuple[Atom, Term, Term, Term]:
    """Open a binder with an index that is free neither in it nor in `taken`."""
    index = fresh(binder.free.union(taken), integer=binder.head not in REAL_BINDERS)
    low, high, body = binder.args
    return index, low, high, _rename(body, _bound(binder.label), index)


def substitute(term: Term, values: Mapping[Atom, Term]) -> Term:
    """Replace atoms, all at once. An integer may be replaced only by an integer."""
    require(all(new.integer for old, new in values.items() if old.integer), "not an integer")
    sought = frozenset().union(*(old.free for old in values))
    done: dict[Atom, Term] = dict(values)

    def walk(inner: Term) -> Term:
        if sought.isdisjoint(inner.free):
            return inner
        return add(multiply(power(a, n) for a, n in m) * c for m, c in inner.parts.items())

    def power(a: Atom, n: Any) -> Term:
        if a.head == "exp":
            return make("exp", walk(a.args[0]) * n)
        if a not in done:
            if a.head in LEAVES or sought.isdisjoint(a.free):
                done[a] = a.term
            elif a.head in BINDERS:
                index, *rest = unbind(a, sought.union(*(new.free for new in values.values())))
                done[a] = bind(a.head, index, *map(walk, rest))
            else:
                done[a] = make(a.head, *map(walk, a.args), label=a.label)
        return done[a] ** n

    return walk(term)


BOUND: set[Atom] = set()  # every nameless index so far
_ATOMS: WeakValueDictionary[tuple, Atom] = WeakValueDictionary()


def _intern(head: str, label: Any, args: tuple[Term, ...]) -> Atom:
    found = _ATOMS.get((head, label, args))
    return found or _ATOMS.setdefault((head, label, args), Atom(head, label, args))


def _bound(height: int) -> Atom:
    BOUND.add(index := _intern("bound", height, ()))
    return index


def _rename(term: Term, old: Atom, new: Atom) -> Term:
    if old not in term.free:
        return term
    return _collect(
        (tuple(sorted(((_rename_atom(a, old, new), n) for a, n in m), key=_factor_key)), c)
        for m, c in term.parts.items()
    )


@lru_cache(maxsize=1 << 14)
def _rename_atom(a: Atom, old: Atom, new: Atom) -> Atom:
    if a is old or old not in a.free:
        return new if a is old else a
    return _intern(a.head, a.label, tuple(_rename(arg, old, new) for arg in a.args))


def _collect(parts: Iterable[tuple[Monomial, Number]]) -> Term:
    total: dict[Monomial, Number] = {}
    for monomial, c in parts:
        total[monomial] = total[monomial] + c if monomial in total else c
    return Term({m: c if type(c) is int else _tidy(c) for m, c in total.items() if c})


def _times(first: Monomial, second: Monomial) -> Monomial:
    if not first or not second:
        return first or second
    powers = dict(first)
    for a, n in second:
        powers[a] = _tidy(powers[a] + n) if a in powers else n
    return tuple(sorted((factor for factor in powers.items() if factor[1]), key=_factor_key))


def _tidy(number: Number) -> Number:
    top, bottom = number.as_integer_ratio()
    return top if bottom == 1 else _ratio(top, bottom)


class _Ratio(Fraction):
    """A fraction that remembers its hash, which is slow to work out."""

    digest: int

    def __hash__(self) -> int:  # type: ignore[override]
        return self.digest


@lru_cache(maxsize=1 << 12)
def _ratio(top: int, bottom: int) -> Fraction:
    ratio = _Ratio(top, bottom)
    ratio.digest = Fraction.__hash__(ratio)
    return ratio


_EXACT = (int, Fraction, _Ratio)


def _factor_key(factor: tuple[Atom, Number]) -> int:
    return factor[0].key


def _part_key(part: tuple[Monomial, Number]) -> tuple[tuple[tuple[int, Number], ...], Number]:
    # Doubled because Python hashes -1 and -2 alike.
    return tuple((a.key, 2 * n) for a, n in part[0]), 2 * part[1]
