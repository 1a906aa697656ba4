import pytest

from lossproof import verify
from lossproof.readers.loading import load_all

PREAMBLE = "\\documentclass{article}\\usepackage{amsmath}\\begin{document}\n"


@pytest.fixture
def checked(tmp_path):
    def steps(body):
        (tmp_path / "paper.tex").write_text(f"{PREAMBLE}{body}\n\\end{{document}}\n", "utf-8")
        return [step for one in load_all([tmp_path / "paper.tex"]) for step in verify(one).steps]

    return steps
