"""Formulas as people read them: text, LaTeX and MathML."""
