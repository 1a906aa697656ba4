"""Matrices in control, signal processing, econometrics and exams, in SymPy's plainest spellings.

Model-labelled. It was written after the search was finished, and nothing is tuned to it.
"""

# ruff: noqa: I001, E501
# fmt: off
from sympy import (
    Abs, Derivative, Determinant, DiagMatrix, Eq, HadamardProduct, Identity, Inverse, MatrixSymbol,
    Ne, OneMatrix, Q, Rational, Sum, Trace, Transpose, ZeroMatrix, exp, log, sqrt, symbols,
)

from lossproof import ArgMax, ArgMin, AsMatrix, MatrixFamily, PositiveSemidefinite
from tests.corpus.vocabulary import right, wrong

p, q, T = symbols("p q T", integer=True, positive=True)
i = symbols("i", integer=True)
alpha, gamma = symbols("alpha gamma", positive=True)
c = symbols("c", real=True)
F, G, M, P, W, O = (MatrixSymbol(name, p, p) for name in "FGMPWO")  # noqa: E741
B, K, R = MatrixSymbol("B", p, q), MatrixSymbol("K", q, p), MatrixSymbol("R", q, q)
s, g, h = (MatrixSymbol(name, p, 1) for name in "sgh")
u = MatrixSymbol("u", q, 1)
X, Z, y, beta = MatrixSymbol("X", T, p), MatrixSymbol("Z", T, q), MatrixSymbol("y", T, 1), MatrixSymbol("beta", p, 1)
J, v = MatrixSymbol("J", 3, 3), MatrixSymbol("v", 3, 1)
phi = MatrixFamily("phi", p, 1)
Ip, Iq, IT, one = Identity(p), Identity(q), Identity(T), OneMatrix(T, 1)
pd, sym, regular = Q.positive_definite, Q.symmetric, Q.invertible
nonzero = Ne(s, ZeroMatrix(p, 1))


def at(matrix):
    return matrix[0, 0]


cost_to_go = at(u.T*R*u) + at((F*s + B*u).T*P*(F*s + B*u))
curvature = R + B.T*P*B
feedback = curvature.I*B.T*P*F
onto_z = Z*(Z.T*Z).I*Z.T
demean = IT - one*one.T/T

CLAIMS = [
    # Control
    right("regulator_input", "Complete the square in u.", ArgMin(cost_to_go, u), -feedback*s, pd(P), pd(R)),
    wrong("regulator_without_the_input_cost", "R is missing.", ArgMin(cost_to_go, u), -(B.T*P*B + Iq).I*B.T*P*F*s, pd(P), pd(R)),
    right("riccati_in_closed_loop", "Put in the gain.", feedback.T*R*feedback + (F - B*feedback).T*P*(F - B*feedback), F.T*P*F - F.T*P*B*curvature.I*B.T*P*F, pd(P), pd(R)),
    right("riccati_by_woodbury", "Woodbury.", P - P*B*curvature.I*B.T*P, (P.I + B*R.I*B.T).I, pd(P), pd(R)),
    wrong("riccati_with_r_for_its_inverse", "R⁻¹.", P - P*B*curvature.I*B.T*P, (P.I + B*R*B.T).I, pd(P), pd(R)),
    right("lyapunov_decrease", "Put in the equation.", (F*s).T*P*(F*s) - s.T*P*s, -s.T*W*s, Eq(F.T*P*F - P, -W)),
    right("lyapunov_is_strict", "W is definite.", at(s.T*F.T*P*F*s), at(s.T*P*s), Eq(F.T*P*F - P, -W), pd(W), nonzero, relation="<"),
    wrong("lyapunov_transposed", "FᵀPF, not FPFᵀ.", s.T*F*P*F.T*s - s.T*P*s, -s.T*W*s, Eq(F.T*P*F - P, -W)),
    right("sensitivities_add_up", "S + T = I.", (Ip + B*K).I + B*(Iq + K*B).I*K, Ip, regular(Ip + B*K)),
    wrong("loop_in_either_order", "FG and GF differ.", (Ip + F*G).I*F, F*(Ip + F*G).I, regular(Ip + F*G)),
    right("transfer_under_a_change_of_state", "M cancels.", K*M*(c*Ip - M.I*F*M).I*M.I*B, K*(c*Ip - F).I*B, regular(M), regular(c*Ip - F)),
    right("closed_loop_polynomial", "Sylvester.", Determinant(c*Ip - F + B*K), Determinant(c*Ip - F)*Determinant(Iq + K*(c*Ip - F).I*B), regular(c*Ip - F)),
    right("commutators_have_no_trace", "The trace is cyclic.", Trace(M*(F*M - M*F)), 0),
    wrong("commutator_beside_a_third", "Not with another matrix.", Trace(G*(F*M - M*F)), 0),
    right("discounted_values", "Bellman's equation.", s, (Ip - gamma*F).I*g, Eq(s, g + gamma*F*s), regular(Ip - gamma*F)),
    wrong("discounted_values_transposed", "F is not symmetric.", s, (Ip - gamma*F.T).I*g, Eq(s, g + gamma*F*s), regular(Ip - gamma*F)),
    # Signal processing
    right("wiener_filter", "Complete the square.", ArgMin(c - 2*at(g.T*h) + at(h.T*P*h), h), P.I*g, pd(P)),
    wrong("wiener_filter_halved", "The twos cancel.", ArgMin(c - 2*at(g.T*h) + at(h.T*P*h), h), P.I*g/2, pd(P)),
    right("least_error_of_the_filter", "Put it in.", at((P.I*g).T*P*(P.I*g)) - 2*at(g.T*P.I*g), -at(g.T*P.I*g), pd(P)),
    right("recursive_gain", "Sherman-Morrison.", (gamma*P.I + s*s.T).I*s, P*s/(gamma + Trace(s.T*P*s)), pd(P)),
    wrong("recursive_gain_without_forgetting", "γ belongs below.", (gamma*P.I + s*s.T).I*s, P*s/(1 + Trace(s.T*P*s)), pd(P)),
    right("matched_filter", "Cauchy-Schwarz in the metric P.", at(h.T*s)**2, at(h.T*P*h)*at(s.T*P.I*s), pd(P), relation="<="),
    wrong("matched_filter_without_the_inverse", "P may be small.", at(h.T*s)**2, at(h.T*P*h)*at(s.T*P*s), pd(P), relation="<="),
    right("capacity_both_ways", "Sylvester.", log(Determinant(Ip + alpha*B*B.T)), log(Determinant(Iq + alpha*B.T*B))),
    right("capacity_of_one_more_path", "The determinant lemma.", log(Determinant(P + s*s.T)) - log(Determinant(P)), log(1 + at(s.T*P.I*s)), pd(P)),
    right("one_more_path_helps", "The form is not negative.", Determinant(P + s*s.T), Determinant(P), pd(P), relation=">="),
    right("parseval", "O is orthogonal.", Sum((O*s)[i, 0]**2, (i, 0, p - 1)), Sum(s[i, 0]**2, (i, 0, p - 1)), Q.orthogonal(O)),
    wrong("parseval_for_sizes", "Only for squares.", Sum(Abs((O*s)[i, 0]), (i, 0, p - 1)), Sum(Abs(s[i, 0]), (i, 0, p - 1)), Q.orthogonal(O)),
    right("frame_energy", "Term by term.", Sum(at(phi[i].T*s)**2, (i, 1, T)), s.T*AsMatrix(Sum(phi[i]*phi[i].T, (i, 1, T)))*s),
    right("window_commutes", "Both are diagonal.", DiagMatrix(g)*h, DiagMatrix(h)*g),
    right("windowed_covariance", "Entry by entry.", DiagMatrix(g)*P*DiagMatrix(g), HadamardProduct(P, g*g.T)),
    wrong("window_passes_through", "A diagonal does not commute.", DiagMatrix(g)*P, P*DiagMatrix(g), sym(P)),
    # Econometrics
    right("two_stages", "The projection is idempotent.", Inverse((onto_z*X).T*(onto_z*X))*(onto_z*X).T*y, Inverse(X.T*onto_z*X)*X.T*onto_z*y, regular(Z.T*Z), regular(X.T*onto_z*X)),
    right("moments_objective", "Its gradient.", Derivative(Trace((y - X*beta).T*Z*R*Z.T*(y - X*beta)), beta), -2*X.T*Z*R*Z.T*(y - X*beta), sym(R)),
    wrong("moments_objective_with_any_weight", "R must be symmetric.", Derivative(Trace((y - X*beta).T*Z*R*Z.T*(y - X*beta)), beta), -2*X.T*Z*R*Z.T*(y - X*beta)),
    right("omitted_variables", "Multiply out.", (X.T*X).I*X.T*(X*beta + Z*u), beta + (X.T*X).I*X.T*Z*u, regular(X.T*X)),
    right("partialling_out", "The annihilator removes Z.", X.T*(IT - onto_z)*(X*beta + Z*u), X.T*(IT - onto_z)*X*beta, regular(Z.T*Z)),
    right("total_variation", "About the mean.", y.T*demean*y, Sum(y[i, 0]**2, (i, 0, T - 1)) - Sum(y[i, 0], (i, 0, T - 1))**2/T),
    right("demeaning_costs_one_degree", "tr 11ᵀ = T.", Trace(demean), T - 1),
    right("variation_is_not_negative", "A projection.", y.T*demean*y, 0, relation=">="),
    wrong("instruments_cost_p_degrees", "They cost q.", Trace(IT - onto_z), T - p, regular(Z.T*Z)),
    right("rescaled_regressors", "The fit does not change.", X*M*Inverse(M.T*X.T*X*M)*M.T*X.T, X*(X.T*X).I*X.T, regular(M), regular(X.T*X)),
    right("mean_variance_portfolio", "Complete the square.", ArgMax(at(g.T*h) - gamma*at(h.T*P*h)/2, h), P.I*g/gamma, pd(P)),
    wrong("portfolio_with_a_riskless_asset", "P may be singular, and then there are many.", ArgMin(at(h.T*P*h), h), ZeroMatrix(p, 1), PositiveSemidefinite(P)),
    # Examinations
    right("slope_of_a_sandwich", "Each side transposed.", Derivative(Trace(K*M*B), M), K.T*B.T),
    right("slope_of_a_bilinear_square", "The chain rule.", Derivative(at(g.T*M*h)**2, M), 2*at(g.T*M*h)*g*h.T),
    wrong("slope_of_a_bilinear_form_turned", "ghᵀ.", Derivative(at(g.T*M*h), M), h*g.T),
    right("slope_of_the_trace_of_an_inverse", "Twice inverted.", Derivative(Trace(M.I), M), -Transpose(M.I*M.I), regular(M)),
    right("slope_of_a_projected_log_det", "Jacobi's formula.", Derivative(log(Determinant(B.T*P*B)), B), 2*P*B*Inverse(B.T*P*B), pd(P), regular(B.T*B)),
    right("curvature_of_a_bump", "The product rule.", Derivative(exp(-at(s.T*s)/2), s, 2), exp(-at(s.T*s)/2)*(s*s.T - Ip)),
    right("curvature_of_a_length", "Across the ray.", Derivative(sqrt(Trace(s.T*s)), s, 2), (Ip - s*s.T/Trace(s.T*s))/sqrt(Trace(s.T*s)), nonzero),
    wrong("curvature_of_a_barrier", "The sign is plus.", Derivative(-log(1 - at(g.T*s)), s, 2), -g*g.T/(1 - at(g.T*s))**2, at(g.T*s) < 1),
    right("descent_on_a_quadratic", "The error contracts.", s - alpha*AsMatrix(Derivative(Trace(s.T*P*s)/2 - Trace(g.T*s), s)) - P.I*g, (Ip - alpha*P)*(s - P.I*g), pd(P)),
    right("newton_goes_downhill", "P⁻¹ is definite.", at(s.T*(-P.I*s)), 0, pd(P), nonzero, relation="<"),
    right("nilpotent_inverse", "F² = 0.", (Ip - F).I, Ip + F, Eq(F*F, ZeroMatrix(p, p))),
    wrong("nilpotent_is_zero", "It need not be.", F, ZeroMatrix(p, p), Eq(F*F, ZeroMatrix(p, p))),
    right("symmetric_and_skew_parts", "The cross terms cancel.", 4*Trace(M.T*M), Trace((M + M.T).T*(M + M.T)) + Trace((M - M.T).T*(M - M.T))),
    right("square_below_the_norm", "‖M - Mᵀ‖² ≥ 0.", Trace(M*M), Trace(M.T*M), relation="<="),
    right("skew_three_by_three", "An odd size.", Determinant(J - J.T), 0),
    wrong("skew_of_any_size", "Only an odd size.", Determinant(M - M.T), 0),
    right("length_in_space", "Write it out.", v.T*v, v[0, 0]**2 + v[1, 0]**2 + v[2, 0]**2),
    wrong("roots_multiply", "They do not commute.", P**Rational(1, 2)*W*P**Rational(1, 2), P*W, pd(P), pd(W)),
    wrong("product_of_definite_forms", "PW is not symmetric.", s.T*P*W*s, 0, pd(P), pd(W), relation=">="),
]
