"""A row of factors: which are calls, and how far each function and operator reaches."""

from __future__ import annotations

from lossproof.proofreading.printing import show
from lossproof.proofreading.reading import calls
from lossproof.proofreading.reading.ellipses import with_ranges
from lossproof.proofreading.reading.meaning import Factors, Parsed
from lossproof.proofreading.reading.naming import WrittenName
from lossproof.proofreading.reading.operators import OPTIMA, OperatorInterpreter
from lossproof.proofreading.reading.scopes import (
    INTEGRALS,
    RANGES,
    factors_of,
    mentions,
    operator_of,
    scripts_of,
    without_space,
)
from lossproof.proofreading.reading.usage import (
    Usage,
    capitals_at,
    core_of,
    is_plain_argument,
    is_transposition,
    key_of,
)
from lossproof.proofreading.terms import (
    MINUS_ONE,
    TWO,
    builtin,
    either,
    product,
    quotient,
)
from lossproof.readers.formulas import Span, Unreadable
from lossproof.readers.grammar import SPACE
from lossproof.readers.syntax import EMPTY, Node, covering
from lossproof.readers.vocabulary import is_bold, plain_letter

MAX_FACTORS = 100
HABIT = 4  # a letter that has a bracket after it this often, and never stands alone, is a function
_TIMES = ("·", "×", "*", SPACE)
_FUNCTION_LETTERS = "fghpqFGHJLPQΓΦφϕψℓ"
_LIMITS = ("max", "min", "sup", "inf", "lim", "limsup", "liminf")


def interpret(tree: Node, usage: Usage, nearby: Usage, span: Span) -> Node:
    """`usage` is that of the whole document, and `nearby` that of this formula."""
    return RowInterpreter(usage, nearby, span).meaning(tree)


class RowInterpreter(OperatorInterpreter):
    def row(self, factors: Factors) -> Node:
        if len(factors) > MAX_FACTORS:
            raise self.refuse(f"a product is longer than the limit of {MAX_FACTORS}", factors[0])
        span, found = covering(factors), list[Node]()
        while factors:
            sign = factors[0].text if factors[0].kind == "operator" else ""
            if sign == "·" and found and _is_vector(found[-1], self.nearby) and factors[1:]:
                factor, factors = self.factor(without_space(factors[1:]))
                is_dot = _is_vector(factor, self.nearby)
                found[-1:] = (
                    [builtin("inner", found[-1], factor)] if is_dot else [found[-1], factor]
                )
            elif sign == "*" and found and "convolution" in self.usage.topics:
                return Node("opaque", sign, (product(found), self.row(factors[1:])), span)
            elif sign in _TIMES:
                factors = factors[1:]
            elif sign == "/" and found:
                return self.divided(product(found), factors[1:]).at(span)
            elif sign in ("⊙", "⊗", "∘", "⋆") and found:
                return Node("opaque", sign, (product(found), self.row(factors[1:])), span)
            else:
                factor, factors = self.factor(factors)
                found.append(factor)
        if not found:
            raise Unreadable("an operator has nothing to act on", span or self.span)
        return product(with_ranges("prod", found) if len(found) > 1 else found, span)

    def divided(self, top: Node, factors: Factors) -> Node:
        factors = without_space(factors)
        bottom, rest = self.factor(factors)
        short = self.then(quotient(top, bottom), rest)
        run = self.run(rest)
        if not run or core_of(factors[0]).kind == "bracket":
            return short
        long = quotient(top, self.then(bottom, rest[:run]))
        return either("how far / reaches", self.then(long, rest[run:]), short)

    def run(self, factors: Factors) -> int:
        """How many of these follow on with nothing between, before any function or operator."""
        for at, factor in enumerate(factors):
            core = core_of(factor)
            if core.kind == "operator" or core.text in (
                *calls.PREFIX_FUNCTIONS,
                *calls.EXPECTATIONS,
            ):
                return at
        return len(factors)

    def factor(self, factors: Factors) -> Parsed:
        if not factors:
            raise Unreadable("an operator has nothing to act on", self.span)
        self.spend()
        first, rest = factors[0], factors[1:]
        if first.kind == "meant":
            return first.args[0], rest
        if rest and _is_mixed_number(first, rest[0]):
            both = self.meaning(first), self.meaning(rest[0])
            return either(
                "whether it is a mixed number", product(both), Node("add", "", both)
            ), rest[1:]
        operator, core = operator_of(first), core_of(first)
        if operator in RANGES:
            return self.ranged(first, rest)
        if operator in INTEGRALS:
            return self.integral(first, rest)
        if operator in ("∇", "∂"):
            return self.gradient(first, rest)
        if operator == "¬":
            return Node("opaque", operator, [self.row(rest)]), ()
        if (
            first.kind == "frac"
            and len(top := factors_of(first.args[0])) == 1
            and (variables := self.differentials(top[0], factors_of(first.args[1])))
        ):
            return self.differentiated(variables, rest)
        if first.matches("number", "1") and rest and (found := self.bracketed_indicator(rest[0])):
            return found, rest[1:]
        if self.nearby.has_acronyms and (run := capitals_at(factors)):
            word = Node(
                "symbol",
                "".join(letter.text for letter in factors[:run]),
                (),
                covering(factors[:run]),
            )
            spelt = product(map(self.meaning, factors[:run]))
            return either(f"whether {word.text} is one name", word, spelt), factors[run:]
        if (
            (first.matches("letter", "Δ") or first.matches("word", "d"))
            and rest
            and key_of(rest[0])
        ):
            return self.factor([_prefixed(first, rest[0]), *rest[1:]])
        if core.kind == "word" and rest and (step := self.word(first, without_space(rest))):
            return step
        if core.kind in ("letter", "word") and first.kind != "factorial" and rest:
            return self.named(first, rest)
        return self.meaning(first), rest

    def bracketed_indicator(self, bracket: Node) -> Node | None:
        if not bracket.matches("bracket", "(", "[", "\\{") or bracket.args[0].kind != "relation":
            return None
        condition = self.meaning(bracket.args[0])
        return calls.indicator(condition) if calls.is_comparison(condition) else None

    def word(self, first: Node, rest: Factors) -> Parsed | None:
        text, (below, above) = (
            core_of(first).text.replace("\\,", "").replace(" ", ""),
            scripts_of(first),
        )
        if text == "arg" and core_of(rest[0]).text in ("max", "min"):
            text, rest, below = (
                text + core_of(rest[0]).text,
                rest[1:],
                scripts_of(rest[0])[0] if below == EMPTY else below,
            )
        if text == "lim" and below.matches("relation", "→"):
            variable, point = map(self.measure, below.args)
            if variable.kind == "symbol":
                return Node("limit", "", (variable, point, self.row(rest))), ()
        if text in OPTIMA or (text in _LIMITS and below != EMPTY):
            return self.optimum(text, below, self.row(rest)), ()
        if text not in calls.PREFIX_FUNCTIONS:
            return None

        def finished(argument: Node) -> Node:
            found = builtin(calls.PREFIX_FUNCTIONS[text], argument, span=first.span)
            if below != EMPTY:
                found = quotient(found, builtin("log", self.meaning(below)))
            elif text == "log" and "bits" in self.usage.topics:
                found = quotient(found, builtin("log", TWO))
            elif text == "log" and "base" in self.usage.topics:
                found = either("the base of log", found, quotient(found, builtin("log", TWO)))
            if above == EMPTY:
                return found
            if self.meaning(above) == MINUS_ONE:
                return Node("opaque", f"{text}^-1", [argument])
            return self.raised(found, above, None)

        if below != EMPTY and calls.PREFIX_FUNCTIONS[text] != "log":
            return None
        doubt, bracket = f"how far {text} reaches", core_of(rest[0])
        if bracket.matches("bracket", "(", "[", "\\{"):
            outside = self.outer_scripts(finished(self.meaning(bracket)), rest[0])
            if rest[0] is bracket or text not in ("log", "ln"):
                return outside, rest[1:]
            return either(doubt, finished(self.meaning(rest[0])), outside), rest[1:]
        argument, left = self.factor(rest)
        if bracket.kind == "frac" and left and core_of(left[0]).text in ("exp", "e"):
            exponential, left = self.factor(left)  # as in the logarithm of a normal density
            argument = product([argument, exponential])
        run = self.run(left)
        if rest[0].kind == "number" and run:  # as in log 2πσ²
            argument, left, run = self.then(argument, left[:run]), left[run:], 0
        if not run and left[:1] and left[0].matches("operator", "/", SPACE) and self.run(left[1:]):
            run = 1 + self.run(left[1:])
        is_followed = (
            bool(run) and not operator_of(left[0]) and core_of(left[0]).text in calls.DENSITIES
        )
        if not run or (bracket.kind in ("bracket", "frac") and not is_followed):
            return finished(argument), left
        if calls.is_density_call(argument) and operator_of(left[0]) != "/":
            following = self.factor(without_space(left))[0]
            if not calls.is_density_call(following):  # as in log p(x) f(x)
                return finished(argument), left
        long = self.then(finished(self.then(argument, left[:run])), left[run:])
        return either(doubt, self.then(finished(argument), left), long), ()

    def outer_scripts(self, inner: Node, written: Node) -> Node:
        """In f(x)², the script on the bracket acts on the whole call."""
        if written.kind not in ("script", "factorial"):
            return inner
        return self.with_scripts(self.outer_scripts(inner, written.args[0]), written)

    def named(self, first: Node, rest: Factors) -> Parsed:
        key, following = key_of(first), without_space(rest)
        bracket = core_of(following[0])
        has_bracket = bracket.matches("bracket", "(", "[", "\\{")
        if key and key[0] in calls.EXPECTATIONS and self.is_expectation(first, has_bracket):
            return self.expectation(first, following, has_bracket)
        if (
            core_of(first).kind == "word"
            and key
            and len(key[0]) > 1
            and not has_bracket
            and not operator_of(following[0])
        ):
            operand, name_alone = self.row(following), self.meaning(first)
            acting = Node("opaque", "acts on", (name_alone, operand))
            return either(
                f"whether {key[0]} is a factor or acts on what follows",
                product([name_alone, operand]),
                acting,
            ), ()
        if not key or not has_bracket or not (name := self.name(first)):
            return self.meaning(first), rest
        is_call = self.is_call(first, name, bracket, spaced=following is not rest)
        if is_call is False:
            return self.meaning(first), rest
        called = self.outer_scripts(self.call(name, key[0], bracket, first), following[0])
        if is_call:
            return called, following[1:]
        multiplied = product([self.meaning(first), self.meaning(following[0])])
        doubt = f"whether {key[0]}(…) is a product or a call"
        return either(doubt, multiplied, called), following[1:]

    def is_call(self, first: Node, name: WrittenName, bracket: Node, spaced: bool) -> bool | None:
        """None if the document does not say."""
        key, (inside,) = key_of(first), bracket.args
        assert key
        if inside.kind in ("list", "relation", "infix") or key in (("O", False), ("𝒪", False)):
            return True
        if (
            key in self.nearby.values
            and inside.kind == "terms"
            and key in map(key_of, _terms(inside))
        ):
            return False  # a(1 - a)
        if key[0] in self.usage.functions and not spaced and not name.exponents:
            return True
        is_plain = bracket.text == "(" and is_plain_argument(inside) and not spaced
        is_word = core_of(first).kind == "word" and (is_plain or key not in self.usage.values)
        if inside.kind == "matrix" or any(map(is_transposition, name.exponents)):
            return is_word
        if is_word or (key[0] == "Γ" and key not in self.nearby.values):
            return True
        is_usual = key[0][0] in _FUNCTION_LETTERS or plain_letter(key[0]) in _FUNCTION_LETTERS
        if is_plain:
            return True if is_usual or key not in self.nearby.values else None
        if key in self.nearby.values and (mentions(inside, {key[0]}) or not is_usual):
            return False
        is_entry = key[1] and key not in self.usage.called  # g_j, which is never plainly called
        if key in self.nearby.values and key[0] in "fghφϕψℓ" and not spaced and not is_entry:
            return None
        for usage in self.nearby, self.usage:
            called, valued = key in usage.called, key in usage.values
            if called != valued:
                return called
            if called and usage is self.usage and (is_usual or key[0] == "σ"):
                return True  # it is a number somewhere, but not in this formula
            if called:
                break
        if spaced or bracket.text != "(" or (name.exponents and not called):
            return False
        is_habit = key[0] in "fgσ" or self.usage.bracketed[key] >= HABIT
        return True if is_habit and not valued else None

    def call(self, name: WrittenName, letter: str, bracket: Node, first: Node) -> Node:
        (inside,) = bracket.args
        written, separators = (
            (inside.args, inside.text) if inside.kind == "list" else ([inside], "")
        )
        text, powers = name.text, []
        for exponent in name.exponents:
            if exponent.kind == "number" and letter != "χ":
                powers.append(exponent)
            else:
                text += "^" + show(self.meaning(exponent))
        is_density = (
            "∥" not in separators and "^-1" not in text and self.is_density(letter, separators)
        )
        is_of_laws = "∥" in separators or letter in calls.ENTROPIES
        arguments = list(map(self.distribution if is_of_laws else self.meaning, written))
        if letter in ("O", "o", "𝒪", "Θ", "Ω") and first.span:  # two such terms need not be equal
            return Node("opaque", f"{letter} at {first.span.start}", arguments)
        found = calls.applied(
            Node("function", text, name.indices), arguments, separators, is_density
        )
        found = found.at(covering([first, bracket]))
        for exponent in powers:
            found = self.raised(found, exponent, None)
        return found

    def is_density(self, letter: str, separators: str) -> bool:
        if letter == "q" and separators:  # q(s, a) is as likely a value function
            return letter in self.usage.conditional
        if letter in calls.DENSITIES:
            return self.usage.has_probability or len(letter) > 1
        return letter in self.nearby.conditional and letter in calls.DENSITIES_IF_CONDITIONAL

    def is_expectation(self, first: Node, has_bracket: bool) -> bool:
        core = core_of(first)
        if core.text == "𝔼" or core.kind == "word":
            return True
        usage = self.nearby if "expectation" in self.usage.topics else self.usage
        return has_bracket and key_of(first) not in usage.values

    def expectation(self, first: Node, rest: Factors, has_bracket: bool) -> Parsed:
        below, above = scripts_of(first)
        measure = EMPTY if below == EMPTY else self.distribution(below)
        if not has_bracket:
            return calls.expectation(measure, self.row(rest)), ()
        inside = core_of(rest[0]).args[0]
        found = calls.expectation(measure, *self.averaged(inside)).at(covering([first, rest[0]]))
        if above != EMPTY:
            found = self.raised(found, above, None)
        outside = self.outer_scripts(found, rest[0])
        if (
            core_of(rest[0]).text == "("
            and rest[0].kind == "script"
            and inside.kind == "terms"
            and rest[0].args[1] == EMPTY
        ):
            within = calls.expectation(measure, self.meaning(rest[0]))
            outside = either("whether the power is inside the expectation", within, outside)
        return outside, rest[1:]


def _terms(total: Node) -> list[Node]:
    return [term.args[0] if term.kind == "signed" else term for term in total.args]


def _is_vector(node: Node, nearby: Usage) -> bool:
    if node.kind in ("add", "pos", "neg"):
        return all(_is_vector(term, nearby) for term in node.args)
    if node.kind != "symbol":
        return False
    return (is_bold(node.text) and node.text[0].islower()) or node.text.split("_")[
        0
    ] in nearby.vectors


def _is_mixed_number(whole: Node, part: Node) -> bool:
    numbers = (whole, *part.args)
    if part.kind != "frac" or not all(n.kind == "number" and n.text.isdigit() for n in numbers):
        return False
    return int(part.args[0].text) < int(part.args[1].text)


def _prefixed(prefix: Node, name: Node) -> Node:
    """Δx is one name, and so is a dx that stands outside any integral or derivative."""
    span = covering([prefix, name])
    if name.kind == "script":
        return name.with_args([_prefixed(prefix, name.args[0]), *name.args[1:]]).at(span)
    return Node(name.kind, prefix.text + name.text, (), span)
