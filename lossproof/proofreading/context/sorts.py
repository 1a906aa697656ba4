"""Which letters are matrices or vectors, and which are numbers, as far as formulas show it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from lossproof.proofreading.reading.calls import is_density_call
from lossproof.proofreading.terms import HALF, MINUS_ONE, ZERO, name_of, names, parts
from lossproof.readers.syntax import Node
from lossproof.readers.vocabulary import is_bold, plain_letter, styled

NUMBER, COLUMN, ROW, MATRIX = "number", "column", "row", "matrix"
_TRANSPOSED = {NUMBER: NUMBER, COLUMN: ROW, ROW: COLUMN, MATRIX: MATRIX}
_BODY_IS_LAST = ("sum", "integral", "over", "pos", "neg", "either", "evaluated", "limit")
_OF_MATRICES = ("tr", "det")
OF_VECTORS = ("norm", "norm1", "squares", "inner")
ROUNDS = 3


def stem(name: str) -> str:
    """A name without what was added to show what it depends on."""
    return name.partition("@")[0]


def size_key(node: Node) -> str:
    """The x_i share one size, but Σ₁ and Σ₂ need not."""
    name = stem(name_of(node))
    numbers = [index.text for index in node.args if index.kind == "number"]
    return "@".join([name, *numbers]) if node.kind == "symbol" else name


def is_block_off_diagonal(node: Node) -> bool:
    """As Σ₁₂ and Σ_ij are, which are not symmetric because Σ₁₁ is."""
    indices = node.args[: stem(node.text).count("#")] if node.kind == "symbol" else ()
    digits = {digit for index in indices if index.kind == "number" for digit in index.text}
    return len(set(indices)) > 1 or len(digits) > 1


def is_capital(name: str) -> bool:
    """A single capital, plain or bold, with any accents and scripts."""
    letter = name[:1]
    single = bool(letter) and not name[1:2].isalpha()
    return single and letter.isupper() and (plain_letter(letter) == letter or is_bold(letter))


def wholes_of(name: str) -> list[str]:
    """The vectors or matrices that a name with a subscript may be an entry of."""
    whole, found = re.subn("_#+(?![^^])", "", name)
    return [whole, styled(whole[0], "BOLD") + whole[1:]] if found and whole else []


def is_constant_matrix(name: str) -> bool:
    """A subscript must be a size, which that of an indicator such as 1_{A ∩ B} is not."""
    return bool(re.fullmatch(r"[𝐈𝟏𝟎]|[I𝐈1𝟏0𝟎]_[\w#×+-]+", name))


def _core(node: Node) -> Node:
    while node.kind in ("pos", "neg"):
        node = node.args[0]
    return node


def numbers_in(nodes: Iterable[Node]) -> set[str]:
    """Names that stand where only a number can."""
    found: list[Node] = []
    for node in parts(nodes, "div", "pow", "builtin", "sum", "prod", "integral", "add", "relation"):
        args = node.args
        if node.kind == "div":
            found.append(args[1])
        elif node.kind == "pow":
            found.append(args[1])
            is_root = args[1] == HALF and not args[1].span
            if is_root or (args[1] != MINUS_ONE and not any(map(is_capital, names(args[0])))):
                found.append(args[0])
        elif node.matches("builtin", "log", "gamma", "factorial", "binomial", "exp", "erf"):
            found += args
        elif node.kind in ("sum", "prod", "integral"):
            found += args[1:3]
        elif (
            node.kind == "add" and any(_core(a).kind == "number" and _core(a) != ZERO for a in args)
        ) or node.matches("relation", *"<>≤≥"):
            found += args
    numbers = set()
    while found:
        node = _core(found.pop())
        has_matrices = any(part.kind == "transpose" for part in node.args)
        has_matrices |= node.kind == "mul" and sum(is_capital(name_of(f)) for f in node.args) > 1
        if node.kind in ("add", "div") or (node.kind == "mul" and not has_matrices):
            found += node.args
        elif node.kind == "pow" and node.args[1] != MINUS_ONE:
            found.append(node.args[0])
        elif name_of(node) and not is_bold(name_of(node)):
            numbers.add(stem(name_of(node)))
    return numbers


def plainly_matrices(nodes: Sequence[Node]) -> set[str]:
    """Names that are bold or transposed."""
    named = (name_of(node) for node in parts(nodes, "symbol", "apply"))
    found = {name for name in named if is_bold(name) or is_constant_matrix(name)}
    found |= {name_of(node.args[0]) for node in parts(nodes, "transpose", "row")}
    return set(map(stem, found)) - {""}


class Sorting:
    """Spreads what is known: beside a matrix, a letter is no number unless something says so."""

    def __init__(self, matrices: set[str], numbers: set[str]) -> None:
        self.matrices, self.numbers = matrices, numbers

    def spread(self, nodes: Sequence[Node]) -> set[str]:
        # A sum is looked at only once its products are known, since wᵀx is a row until x is known.
        products = list(parts(nodes, "transpose", "builtin", "mul"))[::-1]
        sums = list(parts(nodes, "add", "relation"))[::-1]
        for _ in range(ROUNDS):
            before = len(self.matrices)
            for node in products + products + sums:
                self._learn(node)
            if len(self.matrices) == before:
                break
        return self.matrices

    def _learn(self, node: Node) -> None:
        if node.kind == "transpose" or node.matches("builtin", *_OF_MATRICES, *OF_VECTORS):
            for operand in node.args:
                self._mark(operand)
        elif not self.matrices:
            return
        elif node.kind == "mul":
            forms = list(map(self.form, node.args))
            if any(form != NUMBER for form in forms):
                is_open = False
                for factor in node.args:
                    inner = factor.args[0] if factor.kind == "pow" else factor
                    if is_open or (inner.kind == "symbol" and is_capital(inner.text)):
                        self._mark(factor)
                    form = self.form(factor)
                    is_open = is_open if form == NUMBER else form in (ROW, MATRIX)
        elif (node.kind == "add" or node.matches("relation", "=")) and any(
            self.form(part) not in (NUMBER, ROW) for part in node.args
        ):
            for part in node.args:
                self._mark(part)

    def _mark(self, node: Node) -> None:
        """This is not a number."""
        if name := stem(name_of(node)):
            if (
                name not in self.numbers
                and not is_density_call(node)
                and name not in ("Var", "Cov")
            ):
                self.matrices.add(name)
        elif node.kind == "add":
            for term in node.args:
                self._mark(term)
        elif node.kind == "mul" and all(self.form(factor) == NUMBER for factor in node.args):
            capitals = [f for f in node.args if f.kind == "symbol" and is_capital(f.text)]
            for factor in capitals or node.args[-1:]:
                self._mark(factor)
        elif node.kind in _BODY_IS_LAST:
            self._mark(node.args[-1])
        elif node.kind in ("div", "derivative") or (
            node.kind == "pow" and node.args[1] == MINUS_ONE
        ):
            if self.form(node) == NUMBER:
                self._mark(node.args[0])
        elif node.kind == "expect":
            self._mark(node.args[1])

    def form(self, node: Node) -> str:
        kind, args = node.kind, node.args
        if name := stem(name_of(node)):
            if name in ("Var", "Cov") and kind == "apply":
                return NUMBER if self.form(args[1]) == NUMBER else MATRIX
            if name not in self.matrices:
                return NUMBER
            return MATRIX if is_capital(name) else COLUMN
        if kind == "transpose":
            return _TRANSPOSED[self.form(args[0])]
        if kind == "mul":
            forms = [form for form in map(self.form, args) if form != NUMBER]
            if not forms:
                return NUMBER
            if forms[0] == ROW:
                return NUMBER if forms[-1] == COLUMN else ROW
            return COLUMN if forms[-1] == COLUMN else MATRIX
        if kind == "add":
            forms = list(map(self.form, args))
            return next((form for form in (COLUMN, ROW, MATRIX) if form in forms), NUMBER)
        if kind in ("div", "pow"):
            form = self.form(args[0])
            return form if kind == "div" or form == MATRIX else NUMBER
        if kind == "derivative":
            return self.form(args[0] if self.form(args[1]) == NUMBER else args[1])
        if kind == "expect":
            return self.form(args[1])
        if kind == "row":
            return COLUMN
        if kind == "matrix":
            return COLUMN if len(args[0].args) == 1 else MATRIX
        return self.form(args[-1]) if kind in _BODY_IS_LAST else NUMBER
