"""What a whole document says of its letters, in its formulas and in the words beside them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, field

from lossproof.proofreading.context import prose
from lossproof.proofreading.context.sorts import (
    Sorting,
    is_capital,
    numbers_in,
    plainly_matrices,
    size_key,
    stem,
)
from lossproof.proofreading.reading.calls import is_density_call, is_standard
from lossproof.proofreading.reading.usage import Usage
from lossproof.proofreading.terms import (
    BINDERS,
    MINUS_ONE,
    ONE,
    TWO,
    bound_by,
    free,
    kinds,
    name_of,
    names,
    offset,
    parts,
)
from lossproof.readers.formulas import Formula
from lossproof.readers.syntax import Node
from lossproof.readers.vocabulary import ACCENTS, plain_letter

Size = tuple[Node, Node]
REALS = ("ℝ", "𝐑", "ℜ")
NORMAL = ("𝒩", "N", "𝒩𝒟")
# Which parameters of a family, counted from the last, are positive or are covariance matrices.
_POSITIVE_PARAMETERS = {
    **dict.fromkeys(("Gam", "Gamma", "Bet", "Beta", "F", "InvGamma", "Bin", "Binomial"), (-2, -1)),
    **dict.fromkeys(("Exp", "Poiss", "Poisson", "Pois", "Bern", "Bernoulli", "χ^2", "t"), (-1,)),
    **dict.fromkeys(NORMAL, (-1,)),
}
_COVARIANCES = {**dict.fromkeys(NORMAL, (-1,)), "ℳ𝒩": (-2, -1), "𝒲": (-2,)}
_NEGATED = re.compile(r"\b(not|non|skew|anti)\b(?!-?(random|negative|singular))")
_TWO_VALUED = re.compile(
    r"\s*(only )?(takes?|has|have) (only )?(the )?values?\b|\s*is (either )?(0|zero) or"
)
_DRAWN = re.compile(r",? ?(is |are )?(randomly )?(drawn|sampled|chosen at random)\b")
_NO_PLAIN_MEAN = re.compile(
    r"weighted|cumulative|running|moving|product|batch|training|population|complement|conjugate"
    r"|median|overall|entire|whole"
)
_COMPLEX = re.compile(
    r"\b(hermitian|unitary|complex(-valued| (number|scalar|vector|matri|variable)))"
    r"|(^|\| |any |all )complex( \||$)"
)
_DOTS = (ACCENTS["\\dot"], ACCENTS["\\ddot"])
_PROPERTIES = {"symmetric", "definite", "positive", "negative"}
_WORDS = {
    "matrices": r"\b(matri(x|ces)|vectors?)\b",
    "vectors": r"\bvectors?\b",
    "numbers": r"\b(scalars?|numbers?|random variables?)\b",
    "symmetric": r"(?<![\w-])(symmetric\b|(covariance|precision|correlation|gram|diagonal) "
    r"(matri|struct)|(shared|common|prior|posterior|noise) covariance)",
    "definite": r"positive[- ]definite",
    "random": r"\brandom\b",
    "negative": r"(?<![\w-])negative \||\| negative\b(?![- ]\w)",
    "constant": r"\b(constants?|fixed|deterministic|non-?random)\b",
    "positive": r"\b(positive(?![- ](semi|def))|standard deviations?|number of)\b",
}


@dataclass
class Declarations:
    matrices: set[str] = field(default_factory=set)  # vectors too
    declared_matrices: set[str] = field(default_factory=set)
    stated_matrices: set[str] = field(default_factory=set)  # in words, or with ∈
    restricted: set[str] = field(default_factory=set)  # to a few values, as in y ∈ {0, 1}
    restricted_in_words: set[str] = field(default_factory=set)
    unusual: set[str] = field(default_factory=set)  # a barred letter that is no plain mean
    by_rows: set[str] = field(default_factory=set)  # matrices whose rows are the data
    by_columns: set[str] = field(default_factory=set)
    complex: set[str] = field(default_factory=set)
    vectors: set[str] = field(default_factory=set)
    numbers: set[str] = field(default_factory=set)
    sizes: dict[str, Size] = field(default_factory=dict)
    symmetric: set[str] = field(default_factory=set)
    unrestricted: set[str] = field(default_factory=set)  # called a general matrix somewhere
    definite: set[str] = field(default_factory=set)
    random: set[str] = field(default_factory=set)
    constant: set[str] = field(default_factory=set)
    declared_constant: set[str] = field(default_factory=set)
    positive: set[Node] = field(default_factory=set)
    negative: set[Node] = field(default_factory=set)
    depends_on: dict[str, set[str]] = field(default_factory=dict)
    recurrent: set[str] = field(default_factory=set)  # h_t, if h_(t - 1) goes into it
    drawn_otherwise: set[str] = field(default_factory=set)  # from q, say, and not from p
    differentiated: set[str] = field(default_factory=set)  # bare, as in dL/dw
    transposed: Counter[str] = field(default_factory=Counter)
    indices: set[str] = field(default_factory=set)
    counts: set[str] = field(default_factory=set)
    in_passing: dict[int, tuple[Node, set[str]]] = field(default_factory=dict)  # by position
    speaks_of_symmetry: bool = False
    speaks_of_commuting: bool = False
    has_batches: bool = False  # so a sum need not be over all the data
    has_kronecker: bool = False
    has_sigmoid: bool = False

    def is_random(self, name: str) -> bool:
        return stem(name) in self.random or root(name) in self.random


def root(name: str) -> str:
    """The name without its indices, so that ε and ε_i go together."""
    return re.sub(r"_#+|\^\(#\)", "", stem(name))


def declare(
    formulas: Sequence[Formula],
    claims: Sequence[Sequence[Node]],
    usage: Usage,
    passing: Set[int],
    idle: Set[int],
) -> Declarations:
    """`claims` holds each formula's relations, or its bare expression.

    At the `passing` positions, a property holds only nearby. At the `idle` ones, it holds nowhere.
    """
    found, everything = Declarations(), [node for own in claims for node in own]
    found.indices, found.counts = usage.indices, usage.counts
    found.has_batches = "batches" in usage.topics
    found.has_kronecker = "kronecker" in usage.topics or "δ" not in usage.variables
    _from_words(found, formulas, claims, passing, idle)
    lasting = set(
        parts((n for at, own in enumerate(claims) if at not in passing for n in own), "relation")
    )
    for node in parts(everything, "relation", "apply", "derivative"):
        signs = [n for n in parts(node.args[1:], "either") if n.text == "±" and not free(n)]
        if node.matches("relation", "=", "∈") and signs and not free(node.args[1]):
            found.restricted.add(root(name_of(node.args[0])))
        if node.matches("relation", "∈") and name_of(node.args[0]):
            _from_membership(found, *node.args, is_lasting=node in lasting)
        elif node.matches("relation", "∼"):
            _share_size(found, *node.args)
            if name_of(node.args[1]) in ("Bern", "Bernoulli"):
                found.restricted.add(root(name_of(node.args[0])))
            if name_of(node.args[1])[:1] in ("q", "Q", "π", "g", "r") or "_" in name_of(
                node.args[1]
            ):
                found.drawn_otherwise.add(name_of(node.args[0]).lower())
            drawn = names(node.args[0]) - found.indices if name_of(node.args[0]) else ()
            found.random.update(map(root, drawn))
            found.constant.update(s.text for s in free(node.args[1]) if s not in free(node.args[0]))
        elif node.kind == "apply":
            _from_family(found, node)
        elif node.kind == "derivative" and node.args[1].kind == "symbol":
            found.depends_on.setdefault(node.args[1].text, set()).add(node.args[0].text)
            found.differentiated.add(node.args[1].text)
        if node.matches("relation", "=", "≔") and (called := node.args[0]).kind == "apply":
            inputs = (argument.text for argument in called.args[1:] if argument.kind == "symbol")
            found.depends_on.setdefault(name_of(called), set()).update(inputs)  # f(x), and then f
    for name in {s.text for s in parts(everything, "symbol") if s.text[1:2] in _DOTS}:
        for moving in name, name[0] + name[2:]:  # a dot is a derivative by time
            found.depends_on.setdefault(moving, set()).add("t")
    found.transposed = Counter(name_of(node.args[0]) for node in parts(everything, "transpose"))
    found.stated_matrices = found.declared_matrices - found.numbers
    found.declared_matrices |= plainly_matrices(everything) | found.definite | found.symmetric
    found.numbers = (found.numbers | numbers_in(everything)) - found.declared_matrices
    inverted = {
        name_of(node.args[0]) for node in parts(everything, "pow") if node.args[1] == MINUS_ONE
    }
    entries = (
        s for s in parts(everything, "symbol") if s.text.endswith("_##") and len(s.args) == 2
    )
    running = {s.text for s in entries if {i.text for i in s.args} <= found.indices}
    found.numbers |= (
        running - found.declared_matrices - inverted
    )  # A_ij, though A_12 may be a block
    seeds = found.declared_matrices | (set(filter(is_capital, inverted)) - found.numbers)
    found.matrices = Sorting(seeds, found.numbers).spread(everything)
    definitions = [
        n.args for n in everything if n.matches("relation", "=", "≔") and name_of(n.args[0])
    ]
    _spread_symmetry(found, inverted, definitions)
    equations = (n.args for n in everything if n.matches("relation", "=", "≔"))
    squares = [sides for sides in equations if sides[0].kind == "pow"]  # as in σ² = exp(w)
    _spread_randomness(found, everything, [*definitions, *squares])
    found.symmetric -= found.unrestricted
    found.definite -= found.unrestricted
    found.recurrent = _recurrent(definitions)
    return found


def _recurrent(definitions: Sequence[Sequence[Node]]) -> set[str]:
    inputs: dict[str, set[str]] = {}
    for name, value in definitions:
        if name.kind == "symbol" and name.args and name not in free(value):
            inputs.setdefault(name.text, set()).update(names(value))
    for middle, further in inputs.items():  # Warshall's transitive closure
        for own in inputs.values():
            own |= further if middle in own else set()
    shifted = {
        s.text for d in definitions for s in parts(d, "symbol") if any(offset(i)[1] for i in s.args)
    }
    return {name for name in shifted if name in inputs.get(name, ())}


def _from_words(
    found: Declarations,
    formulas: Sequence[Formula],
    claims: Sequence[Sequence[Node]],
    passing: Set[int],
    idle: Set[int],
) -> None:
    sizes = {
        at: size for at, own in enumerate(claims) if own and (size := _size(own[0], formulas[at]))
    }
    described = prose.descriptions(formulas, set(sizes))
    for formula, own, following in zip(formulas, claims, claims[1:], strict=False):
        if len(own) == 1 and name_of(own[0]) and prose.says_it_depends(formula):
            inputs = {symbol.text for symbol in parts(following, "symbol")}
            found.depends_on.setdefault(name_of(own[0]), set()).update(inputs)
            found.random.add(root(name_of(own[0])))  # if what it depends on is
    later = [*claims[1:], ()][: len(claims)]
    for at, (formula, own, following) in enumerate(zip(formulas, claims, later, strict=True)):
        words = described[at]
        found.speaks_of_symmetry |= "symmetr" in formula.before and passing.isdisjoint((at - 1, at))
        found.speaks_of_commuting |= bool(
            re.search("commut|diagonal", formula.before + formula.after)
        )
        found.has_sigmoid |= bool(re.search("(?i)sigmoid|logistic", formula.before + formula.after))
        subject = own[0].args[0] if own and own[0].kind == "relation" else own[0] if own else None
        if subject is not None and subject.kind == "apply" and re.search(r"\brandom\b", words):
            is_process = not is_density_call(subject) and all(
                s.text.islower() for s in free(subject)
            )
            if is_process and not is_average(subject) and not re.search("non-?random", words):
                found.random.add(root(name_of(subject)))
        if subject is None or subject.kind != "symbol":
            continue
        if re.search("indicator|binary|bernoulli", words) or _TWO_VALUED.match(formula.after):
            found.restricted.add(root(subject.text))
            found.restricted_in_words.add(root(subject.text))
        if _COMPLEX.search(words):
            found.complex.add(root(subject.text))
        if _NO_PLAIN_MEAN.search(f"{words} {formula.after.partition('.')[0][:60]}"):
            found.unusual.add(root(subject.text))
        is_listed = own[0].matches("relation", "=") and "transpose" not in kinds(own[0])
        if not is_listed and (layout := _layout(formula, following)):
            getattr(found, layout).add(subject.text)
        if re.search(r"\b(general|arbitrary|any) (square )?matri", words) and "symm" not in words:
            found.unrestricted.add(subject.text)
        said = {key for key, pattern in _WORDS.items() if re.search(pattern, words)}
        if _NEGATED.search(words):
            said &= {"matrices", "vectors", "random"}
        name, size = subject.text, sizes.get(prose.size_in(words) or -1)
        if "matrices" in said or size:
            found.declared_matrices.add(name)
            said -= {"numbers", "positive"}
        if at in passing and "covariance" not in words:  # which is symmetric wherever it stands
            found.declared_matrices |= {name} if said & {"symmetric", "definite"} else set()
            found.in_passing[at] = subject, said & _PROPERTIES
            said -= _PROPERTIES | ({"constant"} if at in idle else set())
        if size:
            found.sizes.setdefault(size_key(subject), size)
        for key in said & {"vectors", "numbers", "symmetric", "definite", "constant"}:
            getattr(found, key).add(name)
        if ("random" in said and "constant" not in said) or _DRAWN.match(formula.after):
            found.random.add(root(name))
        if "negative" in said:
            found.negative.add(subject)
        if "positive" in said:
            found.positive.add(subject)


def _layout(formula: Formula, following: Sequence[Node]) -> str:
    """Whether the words make the data the rows of this matrix, or its columns, as they are."""
    sentence = prose.sentence_of(formula)
    is_listed = "." not in formula.after and any(parts(following, "add", "div", "opaque", "apply"))
    if is_listed or re.search("cent(e?r)|intercept|ones|augment|standardi|normali", sentence):
        return ""
    has_rows = re.search(r"\brows?\b|design matrix", sentence)
    has_columns = re.search(r"\bcolumns?\b(?! vector)", sentence)
    if bool(has_rows) == bool(has_columns):
        return ""
    return "by_rows" if has_rows else "by_columns"


def _size(node: Node, formula: Formula) -> Size | None:
    is_product = node.kind == "mul" and len(node.args) == 2
    if is_product and any(token.text in ("\\times", "×") for token in formula.tokens):
        return node.args[0], node.args[1]
    return None


def _from_membership(
    found: Declarations, member: Node, space: Node, *, is_lasting: bool = True
) -> None:
    name = name_of(member)
    if "ℂ" in names(space):
        found.complex.add(root(name))
    elif space.kind == "opaque" and space.text.startswith("\\{") and not free(space):
        found.restricted.add(root(name))
    elif space.kind == "pow" and space.args[0].matches("symbol", *REALS):
        size = space.args[1]
        is_product = size.kind == "mul" and len(size.args) == 2
        if size != ONE:
            found.declared_matrices.add(name)
            found.sizes.setdefault(
                size_key(member), (size.args[0], size.args[1]) if is_product else (size, ONE)
            )
    elif space.matches("symbol", *REALS, "ℕ", "ℤ"):
        found.numbers.add(name)
    elif space.matches("symbol", "ℝ_+", "ℝ^+", "ℝ_>0", "ℝ_++", "ℝ_>#") and member.kind == "symbol":
        found.positive |= {member} if is_lasting else set()


def _share_size(found: Declarations, variable: Node, law: Node) -> None:
    """In x ∼ 𝒩(μ, Σ), the length of x settles the others."""
    if name_of(law) in NORMAL and law.text == "," and any(map(is_capital, names(law.args[2]))):
        found.declared_matrices.update({name_of(variable), name_of(law.args[1])} - {""})
        found.vectors.add(name_of(variable))
    if name_of(law) in NORMAL and law.text == "," and (size := found.sizes.get(size_key(variable))):
        for parameter, own in zip(law.args[1:], (size, (size[0], size[0])), strict=True):
            if parameter.kind == "symbol":
                found.sizes.setdefault(size_key(parameter), own)


def _from_family(found: Declarations, node: Node) -> None:
    name, parameters = name_of(node), node.args[1:]
    if len(name) == 1 and name.isascii() and (name != "N" or len(parameters) < 2):
        return  # F and t are as likely to be any other function
    for at in _COVARIANCES.get(name, ()):
        capitals = (
            [s.text for s in free(parameters[at]) if is_capital(s.text)]
            if len(parameters) >= 2
            else []
        )
        if len(capitals) == 1 and not any(parts(parameters[at:][:1], "transpose", "matrix")):
            found.definite.update(capitals)
    for at in _POSITIVE_PARAMETERS.get(name, ()):
        parameter = parameters[at] if len(parameters) >= -at else node
        if name in NORMAL and parameter.kind == "pow" and parameter.args[1] in (TWO, MINUS_ONE):
            parameter = parameter.args[0]  # σ in σ² is the standard deviation
        if parameter.kind == "symbol" and not is_capital(parameter.text):
            found.positive.add(parameter)


def _spread_symmetry(
    found: Declarations, inverted: set[str], definitions: Sequence[Sequence[Node]]
) -> None:
    """To inverses, and to Σ₁ or Σ̂ if it is inverted, which a block such as Σ₁₂ is not."""
    for known in found.definite, found.symmetric:
        letters = {name[0] for name in known}
        known.update(name for name in inverted & found.matrices if name[:1] in letters)
        for name, value in definitions:
            if value.kind == "pow" and value.args[1] == MINUS_ONE:
                pair = {name_of(name), name_of(value.args[0])}
                known.update(pair - {""} if pair & known else ())


def _spread_randomness(
    found: Declarations, everything: Sequence[Node], definitions: Sequence[Sequence[Node]]
) -> None:
    for node in parts(everything, "expect", "apply"):
        if node.kind == "expect" or name_of(node) in ("Var", "Cov"):
            for alone in node.args[1:]:
                if alone.kind == "symbol" and alone.text not in found.constant:
                    found.random.add(root(alone.text))
    found.declared_constant = set(found.constant)
    for claim in everything:
        if claim.kind == "relation" and any(map(is_average, claim.walk())):
            found.constant.update(
                s.text for s in outside_averages([claim]) if not _looks_random(s.text)
            )
    for claim in everything:
        found.random.update(_processes(claim, found))
    for name, value in definitions:
        name = name.args[0] if name.kind == "pow" else name
        if name.kind != "symbol" or name in free(value):
            continue
        if value.kind == "opaque" and value.text.lstrip("\\")[:2] in ("(,", "{,", "[,"):
            for part in (part for part in value.args if part.kind in ("symbol", "pow")):
                for letter in names(part):  # θ = (μ, σ), so each moves with θ
                    found.depends_on.setdefault(letter, set()).add(name.text)
        inputs = {s.text for s in outside_averages([value])} & {s.text for s in free(value)}
        if any(map(found.is_random, inputs)):
            found.random.add(root(name.text))
        elif name.text not in names(value):
            # A model with noise in it, y = Xβ + ε, does not make the data a function of β.
            own = found.depends_on.setdefault(name.text, set())
            own.update(inputs, *(found.depends_on.get(other, ()) for other in inputs))


def _looks_random(name: str) -> bool:
    return plain_letter(name) in "XYZyε" or ACCENTS["\\hat"] in name


def _processes(claim: Node, found: Declarations) -> Iterator[str]:
    """In E[X(t)] with t fixed, it is X that is random, unless it also stands outside a mean."""
    averages = list(filter(is_average, parts([claim], "expect", "apply", "over")))
    if not averages:
        return
    binders = list(parts([claim], *BINDERS))
    fixed = {v.text for node in binders for v in bound_by(node)} | found.constant
    fixed |= found.indices | found.counts
    fixed -= {v.text for node in binders if is_average(node) for v in bound_by(node)}
    fixed -= {name for mean in averages if mean.kind == "expect" for name in names(mean.args[0])}
    outside = {function.text for function in outside_averages([claim], "function")}
    for call in parts(averages, "apply"):
        is_known = is_average(call) or is_density_call(call) or is_standard(call)
        is_fixed = all(s.text in fixed and not found.is_random(s.text) for s in free(call))
        if is_fixed and not is_known and name_of(call) not in outside:
            yield root(name_of(call))


def is_average(node: Node) -> bool:
    is_moment = node.kind == "apply" and name_of(node) in ("Var", "Cov")
    return is_moment or node.kind == "expect" or node.matches("over", "mean")


def outside_averages(nodes: Iterable[Node], kind: str = "symbol") -> Iterator[Node]:
    """The symbols that no expectation encloses."""
    pending = list(nodes)
    while pending:
        node = pending.pop()
        if node.kind == kind:
            yield node
        if not is_average(node):
            pending += node.args
