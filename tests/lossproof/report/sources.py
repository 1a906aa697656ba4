"""The projects that the report's tests run on."""

MARKUP = '</title></math><script>document.title = 1</script><b class="mine">&amp; {{ 7*7 }}</b>'
LATEX = r"\input{missing} \end{align} 100% $x$ a_b^c #1 ~ } { é 損 \\[x] -- `'"
TITLE = f"{MARKUP} {LATEX}"

HEADER = """
from sympy import *
from lossproof import Derivation, Named, load
a, b, q = symbols("a b q", real=True)
"""
GOOD = HEADER + 'd = Derivation("good")\nd.step(1, (a + b)**2, a**2 + 2*a*b + b**2)\n'

USERS = {
    "derivations/odds.py": HEADER
    + """
d = Derivation("odds", "The log odds")
d.assume("chance", q > 0, q < 1)
d.assume("idle", b > 1)
d.step(1, log(q/(1 - q)), log(q) - log(1 - q))
d.step("2 root", sqrt(a**2*q**2), a*q)
d.then(3, q*(a + 1) - q)
""",
    "derivations/it's $HOME.py": HEADER
    + f"""
text = {TITLE!r}
s, f = Symbol(text, real=True), Function(text + "f", real=True)
x = IndexedBase(text + "x", real=True)
d = Derivation(text, text)
d.assume(text, s > 0, note=text)
d.step(text + "1", sqrt(s**2) + f(s) + x[1], Named(text, s) + f(s) + x[1], note=text)
d.step(text + "2", s + f(a), 2*s + f(a))
""",
    "tests/examples/test_mine.py": """
import pathlib, pytest
pathlib.Path("ran").touch()

@pytest.mark.confirms("(1)")
def test_mine():
    pass
""",
}

CLONE = {
    "pyproject.toml": '[project]\nname = "lossproof"\n[tool.pytest.ini_options]\n',
    "tests/examples/helper.py": '"""Shared by all."""\nSHARED_BY_ALL = 1\n',
    "tests/examples/test_kinds.py": '''
"""Every way to end."""
import pytest

@pytest.mark.confirms("(12)")
def test_passes():
    """Two and two make <b>four</b>."""
    assert 2 + 2 == 4

@pytest.mark.confirms("Remark 1")
@pytest.mark.parametrize("n", [4, 5])
def test_fails_once(n):
    assert 2 + 2 == n

@pytest.mark.confirms("Remark 1")
def test_skips():
    pytest.skip("no data")

@pytest.mark.confirms("Remark 1")
@pytest.mark.xfail
def test_is_expected_to_fail():
    assert False

@pytest.mark.confirms("Remark 1")
def test_lacks_a_fixture(absent):
    pass
''',
    "tests/examples/test_unimportable.py": """
import pytest, no_such_module

@pytest.mark.confirms("Remark 1")
def test_is_never_reached():
    pass
""",
}
