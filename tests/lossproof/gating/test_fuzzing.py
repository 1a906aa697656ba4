"""Whatever a document holds, reading it ends in lines or in an InputError."""

from contextlib import suppress

from hypothesis import example, given, settings
from hypothesis import strategies as st

from lossproof import InputError
from lossproof.readers.loading import load_all

TERMS = [
    *(
        "x",
        "X",
        "Y_i",
        "y_i",
        "A",
        "1",
        "0",
        "f(x)",
        "f'(x)",
        "(a, b)",
        "[0, 1]",
        r"\theta",
        "a + b",
    ),
    *(
        "p(x)",
        r"p(Y \mid X)",
        r"p(y_i \mid \theta)",
        "q(X = 1)",
        "P(X > 0)",
        "E[X]",
        r"E[Y \mid X]",
    ),
    *(r"X \mid Y", r"\mathcal{N}(0, 1)", r"\mathcal{N}(x \mid A)", r"\mathbb{R}^n", r"\{0, 1\}"),
    *(
        r"\{x_i\}_{i=1}^n",
        r"\arg\min_x f(x)",
        r"\sum_i x_i",
        r"\int f(x) dx",
        r"A^\top x",
        r"\dots",
    ),
    *(r"\nabla_x f(x)", r"\operatorname{Var}(X)", r"\mathrm{Cat}(x)", r"\text{const}"),
    *("a + b", r"E[Y \mid X]", r"\dots"),
]
JOINS = [
    *("=", "=", ":=", ">", ",", r"\sim", r"\perp", r"\in", r"\propto", r"\forall", r"\Rightarrow"),
    *(rf"\text{{ {words} }}" for words in ("for", "where", "given", "i.i.d. over", "under")),
    *(r"\text{ is symmetric}", r"\text{ are random}", r"\text{ i.i.d.}", r"\\"),
]
FORMS = [
    *("\\[ {} \\]", "Let ${}$.", "% lossproof: {}"),
    *(f"% lossproof: {mark}\n\\[ {{}} \\]" for mark in ("assume", "define")),
]
terms = st.sampled_from(TERMS)
formulas = st.builds(
    lambda first, rest: " ".join([first, *(word for pair in rest for word in pair)]),
    terms,
    st.lists(st.tuples(st.sampled_from(JOINS), terms | st.just("")), min_size=1, max_size=3),
)
parts = st.lists(st.builds(str.format, st.sampled_from(FORMS), formulas), min_size=1, max_size=4)


@settings(max_examples=300)
@given(parts)
@example([])
def test_reading_never_crashes(tmp_path_factory, parts):
    paper = tmp_path_factory.getbasetemp() / "fuzzed.tex"
    paper.write_text("\n".join(parts), "utf-8")
    with suppress(InputError):
        for derivation in load_all([paper]):
            steps = [line for line in derivation.lines.values() if line.kind == "step"]
            assert all(line.claim or line.note for line in steps)
