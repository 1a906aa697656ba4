"""Which procedure does what. This is the one place that ties them together."""

from lossproof.prover.context import Strategy
from lossproof.prover.normal import equations, factoring, rewriting
from lossproof.prover.tactics import decide, sign_analysis, special, summands

STRATEGY = Strategy(
    form=rewriting.form,
    reduce=rewriting.reduce,
    factor=factoring.factor,
    sign=sign_analysis.sign,
    zero=decide.zero,
    solve=decide.solve,
    adopt=equations.adopt,
    consequences=special.signs_of_products,
    from_total=summands.from_total,
)
