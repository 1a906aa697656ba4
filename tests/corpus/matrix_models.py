"""Steps with matrices from models and their training. The labels are model-labelled."""

# One name or argument a line would bury the formulas.
# ruff: noqa: I001
# fmt: off
from sympy import (
    Abs, Derivative, DiagMatrix, Dummy, Eq, FunctionMatrix, HadamardProduct, ImmutableMatrix,
    Lambda, MatMul, MatrixSymbol, Ne, OneMatrix, Product, Q, Rational, Sum, Transpose, ZeroMatrix,
    exp, log, sqrt,
)

from lossproof.language import ArgMax, ArgMin
from lossproof.language.matrices import AsMatrix, Norm, PositiveSemidefinite, Scalar
from tests.corpus.matrix_vocabulary import (
    A, B, C, IN, Id, Im, In, N, P, R, S, Sigma, T, U, V, W, X, Y, a, b, covariances, d, definite,
    det, entries, i, inv, invertible, j, k, lam, m, mu, n, rows, samples, sigma, squares,
    symmetric, t, tau, tr, u, v, w, x, xs, y, z,
)
from tests.corpus.vocabulary import right, wrong

half, entry = Rational(1, 2), Dummy("u")
gram, residual, ones = X.T*X, y - X*w, OneMatrix(n, 1)
ridge, estimate = gram + lam*Id, inv(gram)*X.T*y
H, c, L = MatrixSymbol("H", N, N), MatrixSymbol("c", N, 1), MatrixSymbol("L", d, N)
w0, f = MatrixSymbol("w_0", d, 1), MatrixSymbol("f", m, 1)
E, G = MatrixSymbol("E", 2, 2), MatrixSymbol("G", 3, 3)
gain = S*V.T*inv(V*S*V.T + R)
logistic = Lambda(entry, 1/(1 + exp(-entry)))
chances = (X*w).applyfunc(logistic)
cross_entropy = Sum(log(1 + exp((X*w)[i, 0])) - y[i, 0]*(X*w)[i, 0], rows)
scatter = AsMatrix(Sum(xs[i]*xs[i].T, samples))
weights = DiagMatrix(c)


def form(vector, matrix):
    return Scalar(vector.T*matrix*vector)


REGRESSION = [
    right("sum_of_squares_splits", "The residual is orthogonal to the fit.",
          squares(residual), squares(y - X*estimate) + (w - estimate).T*gram*(w - estimate),
          invertible(gram)),
    right("residual_maker", "I - H is a symmetric projection.",
          squares(y - H*y), y.T*(IN - H)*y, Eq(H, X*inv(gram)*X.T), invertible(gram)),
    right("full_column_rank", "A tall matrix of full rank.",
          MatMul(inv(gram), X.T, X, w), w, Q.fullrank(X), d <= N),
    wrong("full_row_rank", "A wide matrix has full rank too.",
          MatMul(inv(gram), X.T, X, w), w, Q.fullrank(X)),
    right("gauss_markov", "LX = I kills the cross terms.",
          L*L.T, inv(gram) + (L - inv(gram)*X.T)*(L - inv(gram)*X.T).T,
          Eq(L*X, Id), invertible(gram)),
    right("gauss_markov_bound", "What is added is semidefinite.",
          w.T*L*L.T*w, w.T*inv(gram)*w, Eq(L*X, Id), invertible(gram), relation=">="),
    right("ridge_shrinks_least_squares", "Factor out XᵀX.",
          inv(ridge)*X.T*y, inv(Id + lam*inv(gram))*estimate, invertible(gram)),
    right("ridge_commutes_with_gram", "Both are functions of XᵀX.",
          inv(ridge)*gram, gram*inv(ridge)),
    right("ridge_in_the_dual", "The value at the optimum.",
          y.T*y - y.T*X*inv(ridge)*X.T*y, lam*y.T*inv(X*X.T + lam*IN)*y),
    right("ridge_path", "d(M⁻¹) = -M⁻¹ dM M⁻¹.",
          Derivative(inv(ridge)*X.T*y, lam), -inv(ridge)**2*X.T*y),
    right("evidence_slope", "Jacobi's formula.", Derivative(log(det(ridge)), lam), tr(inv(ridge))),
    right("ridge_towards_a_prior", "Complete the square.",
          ArgMin(squares(residual)[0, 0] + lam*squares(w - w0)[0, 0], w),
          inv(ridge)*(X.T*y + lam*w0)),
    right("posterior_mode", "Complete the square.",
          ArgMax(-Norm(residual)**2/(2*sigma**2) - Norm(w)**2/(2*tau**2), w),
          inv(gram + sigma**2/tau**2*Id)*X.T*y),
    right("many_outputs", "Column by column.",
          ArgMin(Norm(Y - X*W)**2, W), inv(gram)*X.T*Y, invertible(gram)),
    right("kernel_form_of_the_optimiser", "Push through.",
          ArgMin(Norm(residual)**2 + lam*Norm(w)**2, w), X.T*inv(X*X.T + lam*IN)*y),
    right("mode_of_a_likelihood", "exp is increasing.",
          ArgMax(exp(-form(x - mu, inv(S))/2), mu), x, definite(S)),
    right("least_distance", "The root is increasing.",
          ArgMin(Norm(residual), w), estimate, invertible(gram)),
    right("weighted_least_squares", "Complete the square.",
          ArgMin(Sum(c[i, 0]*(y[i, 0] - (X*w)[i, 0])**2, rows), w),
          inv(X.T*weights*X)*X.T*weights*y, c[i, 0] > 0, invertible(gram)),
    right("weighted_normal_equations", "Row by row.",
          Derivative(Sum(c[i, 0]*(y[i, 0] - (X*w)[i, 0])**2, rows), w), -2*X.T*weights*residual),
    right("gls_by_whitening", "Σ = HHᵀ.",
          inv((inv(H)*X).T*inv(H)*X)*(inv(H)*X).T*inv(H)*y,
          inv(X.T*inv(Sigma)*X)*X.T*inv(Sigma)*y, Eq(Sigma, H*H.T),
          invertible(H), invertible(gram)),
    right("leverage_is_at_most_one", "A diagonal entry of a projection.",
          X[k, :]*inv(gram)*X[k, :].T, 1, invertible(gram), relation="<="),
    right("least_squares_is_least", "What is left over is a square.",
          Norm(residual)**2, Norm(y - X*estimate)**2, invertible(gram), relation=">="),
]

GAUSSIANS = [
    right("product_of_two_gaussians", "Complete the square.",
          form(x - u, inv(S)) + form(x - v, inv(T)),
          form(x - inv(inv(S) + inv(T))*(inv(S)*u + inv(T)*v), inv(S) + inv(T))
          + form(u - v, inv(S + T)), definite(S), definite(T)),
    right("joseph_form", "At the optimal gain.",
          (In - gain*V)*S*(In - gain*V).T + gain*R*gain.T, (In - gain*V)*S,
          definite(S), definite(R)),
    right("information_form", "Woodbury.",
          inv(inv(S) + V.T*inv(R)*V), (In - gain*V)*S, definite(S), definite(R)),
    right("innovation_determinant", "Sylvester.",
          log(det(V*S*V.T + R)), log(det(R)) + log(det(S)) + log(det(inv(S) + V.T*inv(R)*V)),
          definite(S), definite(R)),
    right("determinants_of_two_precisions", "Take out both inverses.",
          det(inv(S) + inv(T)), det(S + T)/(det(S)*det(T)), definite(S), definite(T)),
    right("divergence_from_itself", "tr I = n.",
          tr(MatMul(inv(T), S)) - n + log(det(T)/det(S)), 0, Eq(S, T), definite(T)),
    right("log_det_of_a_diagonal", "Entry by entry.",
          log(det(DiagMatrix(u))), Sum(log(u[i, 0]), entries), u[i, 0] > 0),
    right("diagonal_mahalanobis", "Entry by entry.",
          x.T*inv(DiagMatrix(u))*x, Sum(x[i, 0]**2/u[i, 0], entries), u[i, 0] > 0),
    right("det_of_a_diagonal", "Entry by entry.", det(DiagMatrix(u)), Product(u[i, 0], entries)),
    right("probabilistic_pca", "Woodbury.",
          inv(U*U.T + sigma**2*In), (In - U*inv(U.T*U + sigma**2*Im)*U.T)/sigma**2),
    right("equicorrelation", "Sherman-Morrison.",
          inv(In + lam*ones*ones.T), In - lam/(1 + n*lam)*ones*ones.T),
    right("equicorrelation_determinant", "The determinant lemma.",
          det(In + lam*ones*ones.T), 1 + n*lam),
    right("score_of_the_precision", "Jacobi's formula, and the trace trick.",
          Derivative(N*log(det(S))/2 - Sum(form(xs[i], S), samples)/2, S),
          N*inv(S)/2 - scatter/2, definite(S)),
    right("whitened_scatter", "The trace trick.",
          Sum(xs[i].T*inv(scatter.subs(i, k))*xs[i], samples), n, invertible(scatter.subs(i, k))),
    right("precision_weighted_mean", "Complete the square.",
          ArgMin(Sum(form(mu - xs[i], covariances[i]), samples), mu),
          inv(AsMatrix(Sum(covariances[i], samples)))*AsMatrix(Sum(covariances[i]*xs[i], samples)),
          definite(covariances[i])),
    right("variance_shrinks", "What is taken away is semidefinite.",
          x.T*(S - gain*V*S)*x, x.T*S*x, definite(S), definite(R), relation="<="),
    right("root_of_a_determinant", "The root squared.", det(S**half), sqrt(det(S)), definite(S)),
    right("trace_of_two_definite", "tr ST = ‖√S √T‖².",
          tr(S*T), 0, PositiveSemidefinite(S), PositiveSemidefinite(T), relation=">="),
    right("diagonal_is_positive", "A unit vector is not 0.", S[k, k], 0, definite(S), relation=">"),
    right("trace_is_positive", "Each diagonal entry is.", tr(S), 0, definite(S), relation=">"),
]

SPECTRA = [
    right("inverse_by_eigenvalues", "P is orthogonal.",
          inv(A), P*inv(B)*P.T, Eq(A, P*B*P.T), Q.orthogonal(P), invertible(B)),
    right("shifted_eigenvalues", "I = PPᵀ.",
          inv(P*S*P.T + lam*In), P*inv(S + lam*In)*P.T, Q.orthogonal(P), definite(S)),
    right("det_by_eigenvalues", "det P = ±1.", det(P*B*P.T), det(B), Q.orthogonal(P)),
    wrong("rotations_only", "It may reflect.", det(P), 1, Q.orthogonal(P)),
    right("characteristic_polynomial", "Similar matrices share it.",
          det(inv(P)*A*P - t*In), det(A - t*In), invertible(P)),
    right("rayleigh_quotient", "An eigenvector.",
          Scalar(x.T*A*x)/Scalar(x.T*x), t, Eq(A*x, t*x), Ne(x, ZeroMatrix(n, 1))),
    right("eigenvectors_are_orthogonal", "Move S across.",
          u.T*v, 0, symmetric(S), Eq(S*u, a*u), Eq(S*v, t*v), Ne(a, t)),
    right("householder", "A reflection.",
          (In - 2*u*u.T)*(In - 2*u*u.T).T, In, Eq(Scalar(u.T*u), 1)),
    right("cayley_transform", "It is orthogonal.",
          Transpose((In - A)*inv(In + A))*(In - A)*inv(In + A), In, Eq(A.T, -A)),
    right("skew_form", "It is its own negative.", x.T*A*x, 0, Eq(A.T, -A)),
    right("neumann_series", "It telescopes.",
          inv(In - A), In + A + A**2 + A**3*inv(In - A), invertible(In - A)),
    right("hua", "Hua's identity.",
          inv(S + S*inv(T)*S), inv(S) - inv(S + T), definite(S), definite(T)),
    right("searle", "Multiply by I + AB.",
          inv(In + A*B), In - A*inv(In + B*A)*B, invertible(In + A*B)),
    right("no_length_no_vector", "A sum of squares.", x, z, Eq(Norm(x - z), 0)),
    right("inverse_of_two_by_two", "The adjugate.",
          inv(E), ImmutableMatrix([[E[1, 1], -E[0, 1]], [-E[1, 0], E[0, 0]]])/det(E),
          invertible(E)),
    right("cayley_hamilton", "In two dimensions.", E**2 + det(E)*ImmutableMatrix.eye(2), tr(E)*E),
    wrong("cayley_hamilton_in_three", "Only in two.", 2*det(G), tr(G)**2 - tr(G*G)),
    wrong("trace_squared_bound", "It fails from three rows on.",
          tr(S)**2, 2*tr(S*S), symmetric(S), relation="<="),
    right("triangle_inequality", "Cauchy-Schwarz.", Norm(x + z), Norm(x) + Norm(z), relation="<="),
    right("inner_product_by_norms", "Cauchy-Schwarz.",
          Abs(Scalar(x.T*z)), Norm(x)*Norm(z), relation="<="),
    right("young", "‖√λ x - z/√λ‖² ≥ 0.",
          x.T*z, lam*x.T*x/2 + z.T*z/(2*lam), relation="<="),
    right("fenchel", "Complete the square.",
          b.T*x - x.T*S*x/2, b.T*inv(S)*b/2, definite(S), relation="<="),
    right("forms_are_convex", "The gap is a form too.",
          form((x + z)/2, S), (form(x, S) + form(z, S))/2, PositiveSemidefinite(S), relation="<="),
]

TRAINING = [
    right("logistic_gradient_at_once", "Row by row.",
          Derivative(cross_entropy, w), X.T*(chances - y)),
    right("logistic_hessian", "Row by row.",
          Derivative(cross_entropy, w, w),
          X.T*DiagMatrix(HadamardProduct(chances, OneMatrix(N, 1) - chances))*X),
    right("softmax_is_a_gradient", "Entry by entry.",
          Derivative(log(Sum(exp(x[i, 0]), entries)), x),
          x.applyfunc(exp)/Scalar(ones.T*x.applyfunc(exp))),
    right("two_layers", "The chain rule.",
          Derivative(Norm(V*A*x - f)**2/2, A), V.T*(V*A*x - f)*x.T),
    right("factorisation", "The chain rule.",
          Derivative(tr((A - U*V).T*(A - U*V)), U), -2*(A - U*V)*V.T),
    right("gradient_of_a_determinant", "Jacobi's formula.",
          Derivative(det(A), A), det(A)*inv(A).T, invertible(A)),
    right("gradient_of_a_gram_determinant", "Both places.",
          Derivative(log(det(gram)), X), 2*X*inv(gram), invertible(gram)),
    right("gradient_through_a_solve", "d(M⁻¹) = -M⁻¹ dM M⁻¹.",
          Derivative((u.T*inv(A)*v)[0, 0], A), -inv(A).T*u*v.T*inv(A).T, invertible(A)),
    right("gradient_of_a_cube", "Three places.", Derivative(tr(A**3), A), 3*(A**2).T),
    right("gradient_of_a_quotient", "The quotient rule.",
          Derivative(form(x, S)/Scalar(x.T*x), x),
          2*(S*x - form(x, S)/Scalar(x.T*x)*x)/Scalar(x.T*x),
          symmetric(S), Ne(x, ZeroMatrix(n, 1))),
    right("gradient_of_a_kernel", "The chain rule.",
          Derivative(exp(-Norm(x - z)**2/2), x), exp(-Norm(x - z)**2/2)*(z - x)),
    wrong("gradient_of_the_lasso", "It has kinks.",
          Derivative(Norm(x, 1), x), x.applyfunc(Lambda(entry, entry/Abs(entry)))),
    right("gradient_by_one_member", "Only one term holds it.",
          Derivative(Sum(Norm(xs[i] - mu)**2, samples), xs[k]), 2*(xs[k] - mu), k >= 1, k <= N),
    right("stationary_at_the_solution", "The normal equations.",
          Derivative(squares(residual), w), 0, Eq(gram*w, X.T*y)),
    right("exact_line_search", "A parabola in t.",
          ArgMin(form(x - t*u, S), t), Scalar(u.T*S*x)/form(u, S),
          definite(S), Ne(u, ZeroMatrix(n, 1))),
    right("graph_laplacian", "Multiply out each square.",
          x.T*(DiagMatrix(A*ones) - A)*x,
          Sum(A[i, j]*(x[i, 0] - x[j, 0])**2, entries, (j, 0, n - 1))/2, symmetric(A)),
    right("rows_that_sum_to_one", "So do those of a product.",
          A*B*ones, ones, Eq(Sum(A[i, j], (j, 0, n - 1)), 1), Eq(B*ones, ones)),
    right("first_column", "A slice is a product.", A*B[:, 0], AsMatrix(A*B)[:, 0]),
    right("entries_by_formula", "An outer product.",
          FunctionMatrix(n, n, Lambda((j, k), u[j, 0]*v[k, 0])), u*v.T),
    right("bfgs_meets_the_secant", "The update is built so.",
          (S - S*u*u.T*S/form(u, S) + v*v.T/Scalar(v.T*u))*u, v,
          definite(S), Ne(u, ZeroMatrix(n, 1)), Scalar(v.T*u) > 0),
    right("sums_of_matrices", "Linearity.",
          Sum(C*covariances[i] + B, samples), C*AsMatrix(Sum(covariances[i], samples)) + N*B),
]

CLAIMS = [*REGRESSION, *GAUSSIANS, *SPECTRA, *TRAINING]
GAPS = {"gauss_markov_bound"}
