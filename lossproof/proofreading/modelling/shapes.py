"""Gives every matrix and vector of a step the most general shape that lets its formulas fit.

The result wraps each in `shaped`: the thing itself, its rows and its columns. The text of that
node says whether it is symmetric or definite, or is an identity, ones or zeros.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count, pairwise
from typing import NamedTuple

from lossproof.proofreading.context.declarations import Declarations, Size, root
from lossproof.proofreading.context.sorts import (
    OF_VECTORS,
    Sorting,
    is_block_off_diagonal,
    is_capital,
    is_constant_matrix,
    numbers_in,
    plainly_matrices,
    size_key,
    stem,
    wholes_of,
)
from lossproof.proofreading.printing import show
from lossproof.proofreading.reading.ellipses import DOTS
from lossproof.proofreading.terms import (
    BINDERS,
    ONE,
    ZERO,
    bottom_up,
    builtin,
    free,
    name_of,
    names,
    number,
    parts,
    substitute,
    symbol,
)
from lossproof.readers.syntax import EMPTY, Node
from lossproof.readers.vocabulary import plain_letter

SINGLE = ONE, ONE
UNNAMED = "?"  # the start of the name of a size that the document does not name
_CONSTANTS = {"I": "identity", "1": "ones", "0": "zeros"}
_MATRIX_FUNCTIONS = ("diag", "vec", "softmax")
Typed = tuple[Node, Size]


class Misfit(Exception):
    """The shapes do not fit, or what is done with them has no one meaning."""


class Shaped(NamedTuple):
    sides: list[Node]
    matrices: frozenset[str] = frozenset()
    doubt: str = ""  # why a proof of this reading does not settle the step
    misfit: str = ""  # why the declared sizes were not used


def matrices_in(nodes: Sequence[Node], known: Declarations, cautious: bool = True) -> set[str]:
    """If `cautious`, a capital that the document does not settle is a matrix."""
    plain, numbers = plainly_matrices(nodes), numbers_in(nodes)
    used = {stem(name) for node in nodes for name in names(node)}
    doubtful = {
        name
        for name in map(stem, map(name_of, parts(nodes, "symbol")))
        if is_capital(name) and name not in known.numbers | numbers | known.counts
        if not known.is_random(name) or name in known.matrices
    }
    found = plain | {
        name
        for name in used & known.matrices
        if name not in numbers - known.stated_matrices or is_capital(name)
    }
    if not cautious:
        found &= plain | known.declared_matrices
    elif known.matrices or doubtful:
        found |= doubtful if known.matrices or _could_matter(nodes, doubtful) else set()
    if cautious:
        found = Sorting(found, (numbers | known.numbers) - found).spread(nodes)
    operands = {stem(name) for node in nodes for name in _operands(node)} & found
    variables = {stem(node.args[0].text) for node in parts(nodes, "derivative")}
    # What is only passed to functions is a point, and its shape does not matter.
    return operands | (variables & found) if operands or _has_vector_operation(nodes) else set()


def _has_vector_operation(nodes: Sequence[Node]) -> bool:
    found = parts(nodes, "transpose", "builtin")
    return any(node.kind == "transpose" or node.text in OF_VECTORS for node in found)


def _could_matter(nodes: Sequence[Node], doubtful: set[str]) -> bool:
    """Whether two of these letters meet in a product, or one stands between bars."""
    for node in parts(nodes, "mul", "pow", "builtin"):
        operands = doubtful & set(map(stem, _operands(node)))
        inside = {letter for letter in parts([node], "symbol") if stem(letter.text) in operands}
        if len(inside) > (not node.matches("builtin", "abs")):
            return True
    return False


def _operands(node: Node) -> Iterator[str]:
    if name_of(node):
        yield name_of(node)
    if node.matches("builtin", "count"):
        return
    skipped = 1 if node.kind in BINDERS | {"derivative", "expect"} else 0
    passes = node.kind in ("apply", "opaque", "event", "symbol") and name_of(node) not in (
        "Var",
        "Cov",
    )
    for part in node.args[skipped:]:
        inner = part.args[0] if part.kind == "event" else part
        if not (passes and inner.kind in ("symbol", "function")):
            yield from _operands(inner)


def shaped(equations: Sequence[Sequence[Node]], known: Declarations, cautious: bool) -> Shaped:
    """The sides of each equation get one shape. Declared sizes are used if they fit."""
    nodes = [side for sides in equations for side in sides]
    matrices = matrices_in(nodes, known, cautious)
    if not matrices and not any(parts(nodes, "matrix")):
        return Shaped(nodes)
    try:
        return _Inference(known, matrices, known.sizes).run(equations)
    except Misfit as misfit:
        for fewer in (matrices, *_reused(matrices, nodes)):
            with suppress(Misfit):
                found = _Inference(known, fewer, {}).run(equations)
                counts_entries = fewer is matrices and any(parts(found.sides, "entry", "row"))
                is_misread = counts_entries or _inverts_a_rectangle(nodes, known)
                doubt = str(misfit) if is_misread else found.doubt
                return found._replace(misfit=str(misfit), doubt=doubt)
        raise


def _inverts_a_rectangle(nodes: Sequence[Node], known: Declarations) -> bool:
    powers = (n for n in parts(nodes, "pow", "builtin") if n.text in ("", "det", "abs", "tr"))
    sizes = (known.sizes.get(node.args[0].text, SINGLE) for node in powers)
    return any(rows != columns and ONE not in (rows, columns) for rows, columns in sizes)


def _reused(matrices: set[str], nodes: Sequence[Node]) -> Iterator[set[str]]:
    """Fewer matrices, for a step in which a letter is not what it is elsewhere."""
    plain = plainly_matrices(nodes)
    if entries := {name for name in matrices - plain if matrices & set(wholes_of(name))}:
        yield matrices - entries  # x_i is an entry of the x beside it, and no sample
    letters = set(map(root, matrices))
    is_algebra = _has_vector_operation(nodes) or any(parts(nodes, "derivative"))
    if len(letters) == 1 and not is_capital(*letters) and not is_algebra:
        yield set()  # with one vector, only a reading entry by entry fits


class _Inference:
    def __init__(self, known: Declarations, matrices: set[str], declared: dict[str, Size]) -> None:
        self.known, self.matrices, self.declared = known, matrices, declared
        self.same: dict[Node, Node] = {}
        self.sizes: dict[str | Node, Size] = {}
        self.ranges: dict[Node, Node] = {}  # of the indices that run from 1
        self.normed: list[Size] = []  # of what stands in a norm that is not said to be Frobenius's
        self.varied: set[Node] = set()  # the free indices of a step with a derivative
        self.unnamed = (symbol(f"{UNNAMED}{n}") for n in count(1))

    def run(self, equations: Sequence[Sequence[Node]]) -> Shaped:
        firm = plainly_matrices([side for sides in equations for side in sides])
        if any(parts(equations[0], "derivative")):
            self.varied = set(map(symbol, self.known.indices - self.known.counts))
        typed = [self.alike(sides)[0] for sides in equations]
        letters = {stem(node.text) for sides in equations for node in parts(sides, "symbol")}
        named = {
            key: size
            for key, size in self.sizes.items()
            if isinstance(key, str) and stem(key) in letters | firm
        }
        # A letter that is only thought to be a matrix may be a number in a step with no other.
        firm |= letters & self.matrices & self.known.declared_matrices
        for name, size in named.items():
            if self.is_single(size) and firm and stem(name) in firm | self.known.matrices:
                raise Misfit(f"the shapes fit only if {root(name)} is a number")
        left_open = dict.fromkeys(self.find(n) for size in self.sizes.values() for n in size)
        for at, length in enumerate((n for n in left_open if n.text.startswith(UNNAMED)), 1):
            self.same[length] = symbol(f"d{'′' * at}")
        found = [bottom_up(side, "shaped", self.finished) for sides in typed for side in sides]
        lengths = {s: self.find(s) for side in found for s in free(side) if s.text[0] == UNNAMED}
        found = [substitute(side, lengths) for side in found]
        return Shaped(found, frozenset(self.matrices), next(self.doubts(named), ""))

    def doubts(self, sizes: dict[str, Size]) -> Iterator[str]:
        if not all(ONE in map(self.find, size) for size in self.normed):
            yield "it holds if the norm of a matrix is the Frobenius norm"
        for key, size in sizes.items():
            name, (rows, columns) = stem(key), map(self.find, size)
            if (
                not is_capital(name)
                or name not in self.matrices
                or (rows == ONE) == (columns == ONE)
            ):
                continue
            declared = self.known.sizes.get(key)
            is_vector = name in self.known.vectors or self.known.is_random(name)
            if not (ONE in declared if declared else is_vector and columns == ONE):
                form = "row" if rows == ONE else "column"
                yield f"it holds if {root(name)} is a {form}, which nothing says"

    def finished(self, node: Node) -> Node:
        inner, *size = node.args
        if self.is_single(size):
            values = {} if "_" in inner.text else {"identity": ONE, "ones": ONE}
            return ZERO if node.text == "zeros" else values.get(node.text, inner)
        return node.with_args([inner, *map(self.find, size)])

    def find(self, size: Node) -> Node:
        while size in self.same:
            size = self.same[size]
        return size

    def is_single(self, size: Sequence[Node]) -> bool:
        return all(self.find(n) == ONE for n in size)

    def unify(self, first: Sequence[Node], second: Sequence[Node]) -> None:
        for a, b in zip(first, second, strict=True):
            a, b = sorted(map(self.find, (a, b)), key=lambda n: not n.text.startswith(UNNAMED))
            if a != b and not a.text.startswith(UNNAMED):
                raise Misfit(f"the shapes do not fit: a size is both {show(a)} and {show(b)}")
            if a != b:
                self.same[a] = b

    def alike(self, nodes: Sequence[Node]) -> tuple[list[Node], Size]:
        typed = list(map(self.infer, nodes))
        sizes = [size for (_, size), node in zip(typed, nodes, strict=True) if not _is_zero(node)]
        for size in sizes[1:]:
            self.unify(sizes[0], size)
        return [node for node, _ in typed], sizes[0] if sizes else SINGLE

    def number(self, node: Node) -> Node:
        typed, size = self.infer(node)
        self.unify(size, SINGLE)
        return typed

    def condition(self, node: Node) -> Node:
        return node.map(self.condition) if node.kind == "relation" else self.number(node)

    def loosely(self, node: Node) -> Node:
        return node.map(lambda part: self.infer(part)[0])

    def square(self, node: Node) -> Typed:
        typed, size = self.infer(node)
        self.unify(size[:1], size[1:])
        return typed, size

    def infer(self, node: Node) -> Typed:
        args = node.args
        match node.kind:
            case "symbol" | "apply":
                return self.named(node)
            case "add" | "pos" | "neg":
                terms, size = self.alike(args)
                return node.with_args(terms), size
            case "mul":
                return self.product(node)
            case "div":
                top, size = self.infer(args[0])
                return node.with_args([top, self.number(args[1])]), size
            case "pow":
                base, size = self.square(args[0])
                if args[1].kind not in ("number", "neg", "div") or free(args[1]):
                    self.unify(size, SINGLE)
                return node.with_args([base, self.number(args[1])]), size
            case "transpose":
                inner, (rows, columns) = self.infer(args[0])
                return node.with_args([inner]), (columns, rows)
            case "builtin":
                return self.builtin(node), SINGLE
            case "sum" | "integral" | "over" | "prod":
                return self.ranged(node)
            case "expect":
                body, size = self.infer(args[1])
                others = [self.infer(part)[0] for part in (args[0], *args[2:])]
                return node.with_args([others[0], body, *others[1:]]), size
            case "derivative":
                (variable, by), (body, size) = map(self.infer, args)
                if variable.kind == "symbol" and self.matrices & set(wholes_of(variable.text)):
                    raise Misfit(f"it is not clear which entry {show(variable)} is")
                if (
                    args[1].kind == "derivative"
                    and args[1].args[0] == args[0]
                    and self.find(by[1]) == ONE
                ):
                    return node.with_args([variable, body]), (
                        by[0],
                        by[0],
                    )  # a Hessian is symmetric
                if not self.is_single(by) and not self.is_single(size):
                    if self.find(size[0]) == ONE or self.find(size[1]) == ONE == self.find(by[1]):
                        raise Misfit("a vector's derivative by a vector is laid out in two ways")
                    self.unify(size, SINGLE)
                return node.with_args([variable, body]), size if self.is_single(by) else by
            case "shaped":  # already, by what it is made of
                return node.with_args([self.loosely(args[0]), *args[1:]]), (args[1], args[2])
            case "matrix":
                return self.listed(node)
            case "entry":
                inner, size = self.infer(args[0])
                if self.is_single(size):
                    raise Misfit(
                        f"{show(args[0])} has a subscript, but is not known to be a vector"
                    )
                self.unify(size[len(args) - 1 :], SINGLE[len(args) - 1 :])
                for index, length in zip(args[1:], size, strict=False):
                    self.unify([self.ranges.get(index, length)], [length])
                return node.with_args([inner, *args[1:], ONE][:3]), SINGLE
            case "row":
                inner, (rows, columns) = self.infer(args[0])
                self.unify([self.ranges.get(args[1], rows)], [rows])
                return node.with_args([inner, args[1]]), (columns, ONE)
            case "evaluated" | "limit":
                body, size = self.infer(args[2])
                return node.with_args([*map(self.number, args[:2]), body]), size
            case "cases":
                return node.map(lambda row: row.map(self.condition)), SINGLE
            case "opaque" if (
                self.matrices & set(map(stem, names(node))) and "list" not in node.text
            ):
                return self.unknown(self.loosely(node), node, "")
        return self.loosely(node), SINGLE

    def unknown(self, typed: Node, key: str | Node, quality: str) -> Typed:
        size = self.sizes.setdefault(key, (next(self.unnamed), next(self.unnamed)))
        return Node("shaped", quality, (typed, *size), typed.span), size

    def named(self, node: Node) -> Typed:
        name = stem(name_of(node))
        if name in ("Var", "Cov") and node.kind == "apply":
            typed = [self.infer(part) for part in node.args[1 : 2 + node.text.startswith(",")]]
            for _, size in typed:
                self.unify(size[1:], [ONE])
            return self.loosely(node), (typed[0][1][0], typed[-1][1][0])
        if node.kind == "symbol" and (entry := self.entry(node, name)):
            return entry, SINGLE
        if (
            node.kind == "symbol"
            and name in self.matrices
            and (is_constant_matrix(name) or name == "I")
        ):
            return self.constant(node, name)
        if name in _MATRIX_FUNCTIONS and node.kind == "apply":
            return self.unknown(self.loosely(node), node, "")
        if name not in self.matrices:
            return self.loosely(node), SINGLE
        is_new = (key := size_key(node)) not in self.sizes
        quality = "symmetric" if name in self.known.symmetric else ""
        quality = "definite" if name in self.known.definite else quality
        quality = "" if is_block_off_diagonal(node) else quality
        typed_node, size = self.unknown(self.loosely(node), key, quality)
        if is_new and (declared := self.declared.get(key) or self.declared.get(name)):
            self.unify(size, declared)
        elif is_new and not is_capital(name):
            self.unify(size[1:], [ONE])
        if quality:
            self.unify(size[:1], size[1:])
        return typed_node, size

    def entry(self, node: Node, name: str) -> Node | None:
        """y_i, where y is a vector of the same step."""
        whole = next((whole for whole in wholes_of(name) if whole in self.matrices), None)
        if whole is None or name in self.matrices:
            return None
        length = name.partition("^")[0].count("#")
        own, others = node.args[:length], node.args[length:]
        is_index = (i in self.ranges or i in self.varied for i in own)
        if length > 1 + is_capital(whole) or "@" in node.text or not all(is_index):
            return None
        return self.infer(Node("entry", "", (symbol(whole, *others), *own)))[0].at(node.span)

    def constant(self, node: Node, name: str) -> Typed:
        quality, label = _CONSTANTS[plain_letter(name)], name.partition("_")[2]
        typed, size = self.unknown(node, str(len(self.sizes)), quality)
        self.unify(
            size[1:],
            size[:1]
            if quality == "identity"
            else [ONE]
            if len(label) < 2 and quality == "ones"
            else size[1:],
        )
        if len(label) == 1:
            self.unify(size[:1], node.args[:1] or [symbol(label)])
        return typed, size

    def product(self, node: Node) -> Typed:
        """A row opens a number and a column closes it, as in A xᵀy."""
        typed = list(map(self.infer, node.args))
        chain: list[Size] = []
        opened: list[int] = []
        for _, size in typed:
            if self.is_single(size):
                continue
            if self.find(size[0]) == ONE:
                opened.append(len(chain))
            elif chain:
                self.unify(chain[-1][1:], size[:1])
            chain.append(size)
            if self.find(size[1]) == ONE and opened:
                del chain[opened.pop() :]
        for before, after in pairwise(chain):
            self.unify(before[1:], after[:1])
        size = (chain[0][0], chain[-1][1]) if chain else SINGLE
        return node.with_args([factor for factor, _ in typed]), size

    def builtin(self, node: Node) -> Node:
        if node.text in ("tr", "det"):
            return node.with_args([self.square(node.args[0])[0]])
        if node.text == "count":
            return node
        if node.text == "inner":
            return node.with_args(self.alike(node.args)[0])
        if node.text not in ("abs", "norm", "norm1", "squares"):
            return node.map(self.number)
        inner, size = self.infer(node.args[0])
        if node.text == "norm1":
            self.unify(size[1:], [ONE])
        if self.is_single(size) or node.text != "abs":
            if not node.args[1:]:
                self.normed.append(size)
            return node.with_args([inner])
        if ONE in map(self.find, size):
            return builtin("norm", inner, span=node.span)
        self.unify(size[:1], size[1:])
        return builtin("det", inner, span=node.span)

    def ranged(self, node: Node) -> Typed:
        variable, *limits, body = node.args
        outer = dict(self.ranges)
        self.ranges.pop(variable, None)
        if node.kind in ("sum", "prod") and limits[0] == ONE and limits[1].kind == "symbol":
            self.ranges[variable] = limits[1]
        is_bare = (
            node.matches("over", "sum")
            and limits == [EMPTY]
            and variable.text in self.known.indices
        )
        if is_bare:
            self.ranges[variable] = length = next(self.unnamed)
        typed, size = self.infer(body)
        self.ranges = outer
        if is_bare and length in {*self.same, *self.same.values()}:  # over a vector's entries
            return Node("sum", "", (variable, ONE, length, typed), node.span), size
        if "prod" in (node.kind, node.text):
            self.unify(size, SINGLE)
        return node.with_args([variable, *limits, typed]), size

    def listed(self, node: Node) -> Typed:
        """Entries, or columns side by side, or rows one above another. Other blocks are opaque."""
        cells = [cell for row in node.args for cell in row.args]
        height, width = len(node.args), len(node.args[0].args)
        if DOTS not in cells and EMPTY not in cells and len(cells) == height * width:
            typed = list(map(self.infer, cells))
            if all(self.is_single(size) for _, size in typed):
                return node.map(self.loosely), (number(height), number(width))
            thin = 1 if height == 1 else 0
            if 1 in (height, width) and all(self.find(size[thin]) == ONE for _, size in typed):
                return self.infer(_by_unit_vectors(cells, side_by_side=height == 1))
        text = f"matrix of {height} rows"
        return self.unknown(self.loosely(Node("opaque", text, cells, node.span)), node, "")


def _by_unit_vectors(cells: Sequence[Node], side_by_side: bool) -> Node:
    terms = []
    for at, cell in enumerate(cells):
        rows = [Node("cells", "", [number(int(k == at))]) for k in range(len(cells))]
        unit = Node("matrix", "", rows)
        terms.append(
            Node("mul", "", (cell, Node("transpose", "", [unit])) if side_by_side else (unit, cell))
        )
    return Node("add", "", terms)


def _is_zero(node: Node) -> bool:
    return node == ZERO or (node.kind in ("pos", "neg") and node.args[0] == ZERO)
