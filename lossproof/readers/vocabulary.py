"""The LaTeX commands that the grammar knows. Each sign has one spelling: its Unicode character."""

from __future__ import annotations

import unicodedata


def _table(text: str) -> dict[str, str]:
    """From entries such as `≤:le,leq`."""
    entries = (entry.rpartition(":") for entry in text.split())
    return {f"\\{name}": sign for sign, _, names in entries for name in names.split(",")}


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _commands(text: str) -> frozenset[str]:
    return frozenset(f"\\{name}" for name in text.split())


SIGNS = _table(
    """α:alpha β:beta γ:gamma δ:delta ϵ:epsilon ε:varepsilon ζ:zeta η:eta θ:theta ϑ:vartheta ι:iota
    κ:kappa λ:lambda μ:mu ν:nu ξ:xi π:pi ϖ:varpi ρ:rho ϱ:varrho σ:sigma ς:varsigma τ:tau υ:upsilon
    ϕ:phi φ:varphi χ:chi ψ:psi ω:omega Γ:Gamma,varGamma Δ:Delta,varDelta Θ:Theta Λ:Lambda Ξ:Xi Π:Pi
    Σ:Sigma,varSigma Υ:Upsilon Φ:Phi Ψ:Psi Ω:Omega ℓ:ell ℏ:hbar ı:imath ȷ:jmath ℜ:Re
    ∅:emptyset,varnothing
    ♯:#,sharp ∞:infty ∂:partial ∇:nabla ∑:sum ∏:prod ∫:int,intop ∬:iint ∭:iiint
    ⋃:bigcup,bigvee ⋂:bigcap,bigwedge
    ·:cdot,cdotp ×:times /:div,slash ±:pm ∓:mp *:ast ⋆:star †:dagger •:bullet ∘:circ ⊙:odot
    ⊗:otimes ⊕:oplus ∪:cup ∩:cap ∖:setminus,backslash ∧:wedge,land ∨:vee,lor ¬:neg,lnot
    ⊤:top,intercal ⊥:perp,bot ':prime …:ldots,cdots,dots,dotsc,dotsb,dotsm,vdots,ddots
    ≤:le,leq,leqslant ≥:ge,geq,geqslant <:lt >:gt ≠:ne,neq ≈:approx,simeq,cong,approxeq ∝:propto
    ≔:coloneqq,triangleq,doteq,coloneq ≕:eqqcolon ≡:equiv ∼:sim ∈:in ∉:notin ≪:ll ≫:gg
    ⊂:subset,subseteq ⊃:supset,supseteq ≻:succ ⪰:succeq ≺:prec ⪯:preceq ≲:lesssim ≳:gtrsim
    →:to,rightarrow,longrightarrow,mapsto,longmapsto,downarrow,uparrow,searrow,nearrow
    ←:leftarrow,gets,longleftarrow
    ⇒:Rightarrow,implies,Longrightarrow,therefore ⇐:Leftarrow,impliedby,Longleftarrow,because
    ⇔:Leftrightarrow,iff,Longleftrightarrow,leftrightarrow ∀:forall ∃:exists ::colon,vcentcolon
    |:vert,lvert,rvert ‖:|,Vert,lVert,rVert,parallel ∣:mid ⟨:langle ⟩:rangle ⌊:lfloor ⌋:rfloor
    ⌈:lceil ⌉:rceil [:lbrack,llbracket ]:rbrack,rrbracket
    \\{:lbrace \\}:rbrace \\\\:cr,newline,tabularnewline
    \\frac:dfrac,tfrac,cfrac \\binom:dbinom,tbinom \\quad:qquad \\,:;,>,enspace,thinspace"""
) | {
    **dict.fromkeys(("\\ ", "\\\n", "\\:", "~", "\u2009"), "\\,"),
    **dict(zip("−–⋅∗’′⋯⩽⩾µ∥≜⟹⟺", "--·*''…≤≥μ‖≔⇒⇔", strict=True)),
    "√": "\\sqrt",
}
SUPERSCRIPTS = dict(zip("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ⁿⁱᵀ", "0123456789+-()ni⊤", strict=True))
SUBSCRIPTS = dict(zip("₀₁₂₃₄₅₆₇₈₉₊₋ᵢⱼₖₙₜ", "0123456789+-ijknt", strict=True))

RELATIONS = frozenset("=<>≤≥≠≈∝≔≕≡∼∈∉≪≫⊂⊃≻⪰≺⪯≲≳→←⊥")
CONNECTIVES = frozenset("⇒⇐⇔")
ADDITIVE = frozenset("+-±∓")
MULTIPLICATIVE = frozenset("·×*/⊙⊗∘⋆")
SET_OPERATORS = frozenset("∪∩∖∧∨⊕")
OPERATORS = ADDITIVE | MULTIPLICATIVE | SET_OPERATORS
BIG_OPERATORS = frozenset("∑∏∫∬∭⋃⋂∇∂¬")
MARKS = frozenset("⊤⊥*⋆†•·∘+-'")  # what may stand alone as a superscript or a subscript
BRACKETS = {"(": ")", "[": "]", "\\{": "\\}", "⟨": "⟩", "⌊": "⌋", "⌈": "⌉", "{": "}"}

NAMED_FUNCTIONS = _commands(
    "log ln lg exp sin cos tan cot sec csc sinh cosh tanh coth arcsin arccos arctan "
    "det dim ker deg gcd min max sup inf lim limsup liminf arg Pr"
)
# Names that authors type without a backslash, so that they print as italic letters.
TYPED_FUNCTIONS = words("log ln exp sin cos tan tanh det max min argmax argmin")
TYPED_CALLS = words(
    "Var var Cov cov KL JS tr Tr Pr sgn erf Bin Dir Cat Gam std sd se SD SE CE ReLU "
    "log2 log10 log1p expm1"
)
ACRONYMS = words("SS SSE SSR SST RSS TSS ESS MSE RMSE MAE AIC BIC ELBO NLL")
ACCENTS = _table(
    "\u0302:hat,widehat \u0304:bar,overline \u0303:tilde,widetilde \u0307:dot \u0308:ddot "
    "\u20d7:vec,overrightarrow \u030c:check \u0306:breve \u0332:underline"
)
FONTS = _table(
    "BOLD:mathbf,boldsymbol,bm,pmb,bf,textbf,mathbfit,symbf SCRIPT:mathcal,mathscr,cal "
    "DOUBLE-STRUCK:mathbb,mathds,Bbb,mathbbm FRAKTUR:mathfrak"
)
UPRIGHT = _commands("mathrm mathsf mathtt mathit operatorname operatornamewithlimits rm sf")
TEXT = _commands("text textrm textit textsf texttt textnormal textsc textup mbox hbox emph")
SWITCHES = _commands("rm bf cal sf")  # these act on the rest of their group
REFERENCES = _commands("eqref ref cref Cref autoref")

IGNORED = _commands(
    "! displaystyle textstyle scriptstyle limits nolimits nonumber notag hline allowbreak par "
    "pause qed qedhere strut mathstrut hfill displaybreak small footnotesize normalsize "
    "blacksquare square Box checkmark negthinspace noindent centering global long it boldmath"
)
SIZES = _commands(
    "big Big bigg Bigg bigl Bigl biggl Biggl bigr Bigr biggr Biggr bigm Bigm left right middle"
)
DROP_ARGUMENT = _commands("phantom hphantom vphantom hspace vspace color textcolor colorbox")
KEEP_ARGUMENT = _commands(
    "boxed cancel bcancel xcancel mathop mathrel mathbin mathord smash mathclap mathllap mathrlap "
    "lefteqn shoveleft shoveright alert substack"
)
MATRICES = {
    **dict.fromkeys(("matrix", "pmatrix", "bmatrix", "smallmatrix", "array"), "matrix"),
    "vmatrix": "determinant",
    **dict.fromkeys(("cases", "dcases"), "cases"),
}

_LETTERLIKE = {"FRAKTUR": "BLACK-LETTER"}


def styled(character: str, font: str) -> str:
    """The character in a mathematical alphabet, such as bold, if Unicode has it there."""
    name = unicodedata.name(character, "")
    for word in "LATIN ", "GREEK ", "LETTER ", "LUNATE ":
        name = name.replace(word, "")
    for candidate in f"MATHEMATICAL {font} {name}", f"{_LETTERLIKE.get(font, font)} {name}":
        try:
            return unicodedata.lookup(candidate)
        except KeyError:
            continue
    return character


def is_bold(name: str) -> bool:
    return "BOLD" in unicodedata.name(name[0], "") or "\u20d7" in name


def plain_letter(name: str) -> str:
    """The first letter of a name, without its font and accents."""
    return unicodedata.normalize("NFKD", name)[0]
