"""What the words next to a formula say of it: "the n × p matrix X", "where σ is positive"."""

from __future__ import annotations

import re
from collections.abc import Sequence

from lossproof.readers.formulas import Formula
from lossproof.readers.vocabulary import words

PROOF = r"\bProof\b|(begin\{|prf:)proof"
FULL_STOP = re.compile(r"[.?!](?:\s|$)")
JOINS = re.compile(r"[\s,]*(and)?\s*")
_MARK = re.compile(r"⟦(\d+)⟧")
_STOP = words(
    "of for with in on to from by as that which where when if then is are be and or between "
    "following follows given over under at into times than such whose having"
)
_LINK = re.compile(
    r"(?:(?: ?(?:,? ?and|,) ⟦\d+⟧)* ?(?:is|are|be|denotes?|represents?|as)"
    r"|(?: ?(?:,? ?and|,) (?:the )?[a-z]+ ⟦\d+⟧)+ ?are) "
    r"(?:(?:an?|the|two) )?([^.,;:]*)"
)
_LIST_BEFORE = re.compile(r"(?:⟦\d+⟧ ?(?:,? and|,) ?)+$")
_CONDITIONAL = re.compile(
    r"\b(if|iff|when|whenever|unless|whether|not|until|case|otherwise|only|for|at|setting|we set"
    r"|hypothesis|suppose|example|e\.g\.)\b[^.]{0,40}$",
    re.IGNORECASE,
)
_STIPULATES = re.compile(
    r"\b(let|assum\w+|suppos\w+|where|with|if|iff|when|given|such that|satisf\w+|requir\w+|solv\w+"
    r"|constraints?|subject to|conditions?|setting|(we|and) set"
    r"|hypothesis|defin\w+|want|equat(e|ing))\b",
    re.IGNORECASE,
)
_TOPICS = {
    "probability": "probab|densit|distribut|likelihood|random|prior|entropy",
    "information": "entrop|mutual information",
    "expectation": "expectation|expected value|variance",
    "batches": "batch|subset|subsample",
    "kronecker": "kronecker",
    "convolution": "convol",
    "iterates": "iterat|layer|superscript|epoch|time step|-th (example|sample)",
    "modular": r"\bmodulo\b|modular arithmetic|finite field",
    "base": r"(base[- ](2|two|10|ten)|binary|common|decimal) log"
    r"|log\w* [^.]{0,30}base[- ](2|two|10|ten)\b|\bin bits\b",
    "bits": r"log(arithm)?s (are|in|to)[\w ]{0,20} base[- ](2|two)\b",
}
_FUNCTION_BEFORE = re.compile(r"\b(functions?|maps?|activation)\W*$")
_FUNCTION_AFTER = re.compile(r",? ?(is|be|denotes?|an?|the) ([\w-]+ ){0,4}?(function|map)\b(?! of)")
_DEPENDS = re.compile(r"[^.]*\b(depends? on|depending on|functions? of)( the)?( \w+){0,2} ?")
_INTRODUCES = re.compile(r"\b([Ll]et|[Rr]edefine|denote by)$")
_GROUNDS = re.compile(
    r"cent(e?red)\b|zero[- ]mean|mean zero|\bmod(ulo)?\b|idempot|projection|orthonormal|binary"
    r"|uncorrelated|one-hot|hat matrix|coin (flip|toss)|rademacher|standardi[sz]ed|whitened"
    r"|zero or one|0 or 1|skew|orthogonal",
    re.I,
)
_LOOSELY = re.compile(
    r"(up to|ignor\w+|omit\w*|drop\w*|neglect\w*) (\w+ ){0,2}(constant|factor|scal|sign)|absorb",
    re.I,
)
_SOLVED = re.compile(r"\b(solutions?|roots?|solv\w+|only (if|when|for)|if and only|iff)\b")
_DENIES = re.compile(
    r"\b(not|wrong\w*|incorrect\w*|false|mistake\w*|fails?|cannot|naive\w*"
    r"|tempt\w+|students?|beginners?|misconception|erroneous\w*|careless\w*)\b|n't",
    re.I,
)
_DENIES_AFTER = re.compile(
    r"\W*(which|this|that|but this|it)? ?(is|are|does|would be) ?(not\b|n't|wrong|false|incorrect)",
    re.I,
)
_INFERS = re.compile(
    r"\b(hence|thus|therefore|consequently|it follows)\b|^\W*(?-i:So)\b(?! that| far)"
    r"|\b(differentiating|integrating|solving|(min|max)imi[sz]ed (by|at))\b"
    r"|\b((min|max)imi[sz]er|solution|optimum) is\W*$"
    r"|\b(implies|yields|gives|we (get|obtain|find|conclude|deduce|arrive at))( us| that)?\W*$",
    re.IGNORECASE,
)
_RESTATES = re.compile(
    r"\b(so|then|hence|thus|therefore|i\.e|that is|equivalently|becomes?|gives?|yields?|obtain|get"
    r"|have|find|(expand|simplif|substitut|insert|plugg|rearrang|collect|combin|re-?writ|reduc)\w*"
    r"|(written|expressed) as)\b",
    re.IGNORECASE,
)
_SOLVES = re.compile(
    r"\b(so|hence|thus|therefore|gives?|yields?|obtain|get|find|(solv|rearrang|invert|isolat|tak)\w*)\b",
    re.IGNORECASE,
)
_ZERO = re.compile(r"\b(to|at|is|equals?) (zero|0)\b|\bvanish")
_CONTRASTS = re.compile(
    r"\b(instead|alternativ\w+|another|other|whereas|while|convenien\w+|some|often|variant|chang\w+)\b",
    re.I,
)
_NAMES = re.compile(
    r"\b(defin\w+|let|denot\w+|writ\w+|set|call\w*|where|with|if|for|when|assum\w+|suppos\w+)\b",
    re.IGNORECASE,
)
_EXPLAINS = re.compile(r"[\s,]*(where|with|using|in which|here)\b[^.]*$", re.IGNORECASE)
_OPENS_CLAIM = re.compile(
    r"\b(Theorem|Lemma|Proposition|Corollary|Claim)\b ?\d* ?[:.(]|"
    r"(begin\{|prf:)(theorem|thm|lemma|proposition|prop|corollary|claim)"
)
_OPENS_PROOF = re.compile(PROOF + r"|\\end\{(the|thm|lem|prop|cor|claim)")
_NOT_ASSERTED = re.compile(
    r"\b(show\w*|prov(e|es|ing)|want\w*|claim\w*|check\w*|verif\w+|solv\w+|whether|goal)\b"
    r"|\b(then|so|so that|or|since|because)\W*$",
    re.IGNORECASE,
)
_CONCLUDES = re.compile(r"\b[Tt]hen\b")
_WITHDRAWS = re.compile(
    r"\b(unless|except (if|when|for)|(no longer|not|never|without) (assum|requir|suppos|need)\w*"
    r"|(drop|relax|remov)\w* the (assumption|condition|requirement|constraint))( that)?\s*$",
    re.I,
)
_WITHDRAWN = re.compile(
    r"\s*((is|are) (not|no longer) (required|needed|assumed|necessary|true)"
    r"|(need|does|may) not hold|no longer holds|fails)\b"
)
_WIDENS = re.compile(r"(∀|\b(all|any|every|each|arbitrary|general|now,? let))( real)?\s*$", re.I)
_ANY_REAL = re.compile(r"\b((all|any|every|each) real( numbers?)?|arbitrary( real)?)\s*$", re.I)
_STATISTIC = re.compile(
    r"\b((sample|empirical) (mean|average|variance)|estimat(e|or)s?|statistic"
    r"|(the|their) (sum|average|difference|posterior|marginal))\b",
    re.I,
)
_OTHERWISE = re.compile(r"\b(otherwise|or else|if not|in the (other|opposite) case)\b", re.I)
MAX_CASE = 8  # inline formulas between a case and its "otherwise"
MAX_WORDS = 7


def descriptions(formulas: Sequence[Formula], sizes: set[int]) -> list[str]:
    """For each formula, the noun phrases that describe it. `sizes` are those such as n × p.

    Another formula appears in them as its position in ⟦ ⟧.
    """
    found = []
    for at, formula in enumerate(formulas):
        near = range(max(at - 4, 0), at), range(at + 1, min(at + 5, len(formulas)))
        before = "".join(f"{formulas[k].before[-200:]} ⟦{k}⟧ " for k in near[0]) + formula.before
        after = formula.after[:200] + "".join(f" ⟦{k}⟧ {formulas[k].after[:200]}" for k in near[1])
        before = _LIST_BEFORE.sub("", " ".join(before[-300:].split()).replace(" ,", ","))
        leading = _phrase(re.split(r"[.,;:]", before)[-1].split()[::-1], sizes)[::-1]
        linked = _LINK.match(" ".join(after.split()).replace(" ,", ","))
        trailing = _phrase(linked[1].split(), sizes) if linked else []
        found.append(" ".join([*leading, "|", *trailing]).lower())
    return found


def _phrase(run: list[str], sizes: set[int]) -> list[str]:
    for at, word in enumerate(run[:MAX_WORDS]):
        mark = _MARK.fullmatch(word)
        if word.lower() in _STOP or (mark and int(mark[1]) not in sizes):
            return run[:at]
        if at and word in ("The", "A", "An"):  # a sentence begins, perhaps after a heading
            return run[:at]
    return run[:MAX_WORDS]


def size_in(description: str) -> int | None:
    mark = _MARK.search(description)
    return int(mark[1]) if mark else None


def last_sentence(before: str) -> str:
    return re.split(r"\.\s", before[-300:])[-1]


def sentence_of(formula: Formula) -> str:
    """The words of its sentence, as far as the next formula on each side."""
    return f"{last_sentence(formula.before)} {formula.after.partition('. ')[0]}"


def is_conditional(before: str) -> bool:
    """Whether what follows these words is a case, and does not hold from here on."""
    return bool(_CONDITIONAL.search(last_sentence(before)))


def stipulates(formula: Formula) -> bool:
    """Whether the formula is a condition or an equation to solve, by the words around it."""
    after = formula.after.partition(". ")[0][:100]
    return bool(_STIPULATES.search(last_sentence(formula.before)) or _SOLVED.search(after))


def denies(formula: Formula) -> bool:
    """Whether the author may be showing this as something that is not so."""
    clause = re.split(r"[,;]", last_sentence(formula.before))[-1]
    return bool(_DENIES.search(clause) or _DENIES_AFTER.match(formula.after))


def asserts(formula: Formula) -> bool:
    """Not so if it is a goal, a consequence of a case, one of two choices, or denied."""
    sentence = FULL_STOP.split(formula.before)[-1]
    is_open = _NOT_ASSERTED.search(sentence) or re.match(r"[\s,]*or\b", formula.after)
    return not is_open and not denies(formula)


def withheld(formulas: Sequence[Formula]) -> dict[int, bool]:
    """The inline formulas that do not hold for the next display, and whether that is for good."""
    found: dict[int, bool] = {}
    before = ""
    for at, formula in enumerate(formulas):
        if not re.fullmatch(r"[\s,]*(and|or)?\s*", formula.before) or formula.display:
            before = formula.before
        if formula.display or formula.is_comment:
            before = ""
        elif said := _WITHDRAWS.search(before[-80:]) or _WITHDRAWN.match(formula.after):
            found[at] = not said[0].lower().startswith(("unless", "except"))
        elif is_conditional(before):
            for other in formulas[at + 1 : at + 1 + MAX_CASE]:
                if _OTHERWISE.search(other.before):
                    found[at] = False
                if other.display:
                    break
    return found


def widens(before: str, *, is_in_reals: bool) -> bool:
    """Whether the letter after these words may be any real number, whatever was assumed of it."""
    return bool((_WIDENS if is_in_reals else _ANY_REAL).search(before[-80:]))


def speaks_of_a_statistic(formula: Formula) -> bool:
    """Whose law follows from those of the data."""
    return bool(_STATISTIC.search(last_sentence(formula.before))) and not stipulates(formula)


def topics(formulas: Sequence[Formula]) -> frozenset[str]:
    """Those of `_TOPICS` that the document speaks of. Each changes what some notation means."""
    text = " ".join([*(formula.before for formula in formulas), *(f.after for f in formulas[-1:])])
    return frozenset(topic for topic, words in _TOPICS.items() if re.search(words, text, re.I))


def calls_it_a_function(formula: Formula) -> bool:
    return bool(
        _FUNCTION_BEFORE.search(formula.before[-40:]) or _FUNCTION_AFTER.match(formula.after)
    )


def says_it_depends(formula: Formula) -> bool:
    """On the formula that comes next."""
    return bool(_DEPENDS.fullmatch(formula.after[:80]))


def introduces(formula: Formula) -> bool:
    """As in "now let L be ..."."""
    is_new = formula.before.endswith(
        ("Here", "Now", "here", "now")
    ) and not formula.before.endswith("where")
    return bool(_INTRODUCES.search(formula.before[-20:])) or (
        is_new and formula.after.startswith("denotes")
    )


def gives_special_grounds(formulas: Sequence[Formula]) -> bool:
    """Whether the words around the last state a property that makes more true than algebra."""
    before = " ".join(formula.before for formula in formulas)[-200:]
    return bool(_GROUNDS.search(f"{before} {formulas[-1].after.partition('. ')[0][:100]}"))


def is_loose(formula: Formula) -> bool:
    """Whether its sentence says that the two sides may differ, as by a constant factor."""
    return bool(_LOOSELY.search(sentence_of(formula)))


def infers(before: str) -> bool:
    """Whether these words give what follows as a consequence, and not as a new name."""
    sentence = last_sentence(before)
    inferred, named = (
        max((match.end() for match in words.finditer(sentence)), default=0)
        for words in (_INFERS, _NAMES)
    )
    return inferred > named


def restates(formulas: Sequence[Formula]) -> bool:
    """Whether the words up to the last of these give it as another form of the first."""
    words = " ".join(formula.before for formula in formulas[1:])
    sentence = last_sentence(words)
    is_bare = not re.search(r"\w", words)
    return is_bare or bool(_RESTATES.search(sentence) and not _CONTRASTS.search(sentence))


def solves(formulas: Sequence[Formula]) -> bool:
    """Whether the words up to the last of these give it as a consequence of the first."""
    words = " ".join(formula.before for formula in formulas[1:])
    is_next = len(re.findall(r"\w\.\s", words)) < 2
    return is_next and bool(_SOLVES.search(last_sentence(words))) and not _CONTRASTS.search(words)


def sets_to_zero(formulas: Sequence[Formula]) -> bool:
    return any(_ZERO.search(formula.before) for formula in formulas[1:])


def explains(before: str) -> bool:
    """Whether what follows defines the letters of the display before it."""
    return bool(_EXPLAINS.match(before))


def conclusions(formulas: Sequence[Formula]) -> set[int]:
    """The formulas that a theorem claims, and that its proof may therefore not use."""
    found: set[int] = set()
    statement: list[int] | None = None
    for at, formula in enumerate(formulas):
        opened = [match.end() for match in _OPENS_CLAIM.finditer(formula.before)]
        closed = [match.end() for match in _OPENS_PROOF.finditer(formula.before)]
        if opened or closed:
            statement = [] if max(opened, default=0) > max(closed, default=0) else None
            concluded = False
        if statement is not None:
            if not concluded and _CONCLUDES.search(formula.before):
                found -= set(statement)
                concluded = True
            if formula.display and not explains(formula.before):
                statement.append(at)
                found.add(at)
    return found
