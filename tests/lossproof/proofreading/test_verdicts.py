"""What is proved, what is refuted, and above all what is neither."""

import pytest

from tests.lossproof.proofreading.reviewing import cases, review, statuses

TRUE = r"""
⟦f = (AB)^{-1} = B^{-1} A^{-1}⟧
⟦f = (y - X\beta)^T (y - X\beta) = y^T y - 2 y^T X \beta + \beta^T X^T X \beta⟧
Let $x > 0$. ⟦f = \sqrt{x^2} = x⟧
⟦f = \frac{a}{a} = 1⟧
⟦f = p(x | y) = \frac{p(y | x) p(x)}{p(y)}⟧
For a density $p$, ⟦f = \int p(x) dx = 1⟧
Let $A$ be a symmetric matrix. ⟦f = \nabla_x (x^T A x) = 2 A x⟧
⟦f = \arg\min_x (x-1)^2 = \arg\max_x -3(x-1)^2 + 2⟧
⟦p(x) \propto e^{-(x-m)^2} \propto e^{-x^2 + 2 x m}⟧
⟦L(w) = (w - a)^2 = w^2 - 2 a w + \text{const}⟧
⟦f = 2 a b \le a^2 + b^2⟧
⟦2x + 3 &= 7 \\ 2x &= 4 \\ x &= 2⟧
Here $\sum_j y_j = 1$. ⟦f = \sum_{j} y_j \log Z - \sum_j y_j o_j = \log Z - \sum_j y_j o_j⟧
⟦f = \|x + y\|^2 = \|x\|^2 + 2 x^T y + \|y\|^2⟧
⟦f = \sum_{k=0}^\infty \frac{x^k}{k!} = e^x⟧
⟦f = \int_0^1 x^2 dx = \frac{1}{3}⟧
⟦f = x_1 + \dots + x_n = \sum_{i=1}^n x_i⟧
⟦f = |x| = \begin{cases} x & \text{if } x \ge 0 \\ -x & \text{otherwise} \end{cases}⟧
⟦f = (α + β)² = α² + 2αβ + β²⟧
⟦f = \underbrace{(a+b)^2}_{\text{square}} = a^2 + 2ab \\ &+ b^2⟧
⟦f = \sigma(x) + \sigma(-x) = 1⟧ where $\sigma$ is the sigmoid.
⟦f = \mathrm{KL}(q(z) \| p(z|x)) = \log p(x) - \E_{q(z)}[\log p(x,z) - \log q(z)]⟧
⟦f = \nabla_w \|Xw - y\|^2 = 2 X^T (Xw - y)⟧
⟦L(w) = (w x - y)^2⟧ ⟦\frac{dL}{dw} = 2 (w x - y) x⟧
⟦L(w) = \sum_{i=1}^n (w^T x_i - y_i)^2⟧ ⟦\nabla L(w) = 2 \sum_{i=1}^n (w^T x_i - y_i) x_i⟧
⟦\hat{w} = \arg\min_w (w - a)^2 = a⟧
⟦f = \mathrm{KL}(q(z) \| p(z|x)) = \log p(x) - \E_{q(z)}[\log p(x,z) - \log q(z)]⟧
⟦\mathrm{KL}(q(z) \| p(z|x)) \ge 0⟧
⟦f = \log \sum_z q(z) \frac{p(x|z)}{q(z)} \ge \sum_z q(z) \log \frac{p(x|z)}{q(z)}⟧
⟦f = \frac{\partial}{\partial o_j} \log \sum_k e^{o_k} = \frac{e^{o_j}}{\sum_k e^{o_k}}⟧
⟦f = \E[\mathrm{Var}(X | Z)] + \mathrm{Var}(\E[X | Z]) = \mathrm{Var}(X)⟧
⟦f = \sum_{i=1}^n (x_i - \bar{x}) = 0⟧
⟦f = x^T A x = \sum_{i=1}^n \sum_{j=1}^n x_i A_{ij} x_j⟧
⟦f = w^T x = \sum_j w_j x_j⟧
⟦f = P(A \mid B) P(B) = P(A \cap B)⟧
⟦f = -\sum_x p(x) \log q(x) = H(p) + D_{KL}(p \| q)⟧
⟦f = \max(0, 1 - y s) = (1 - y s)_+⟧
⟦f = \int_0^1 2 x \, dx = \left[ x^2 \right]_0^1⟧
⟦f = \frac{\partial}{\partial w_j} (w^T x^{(i)} - y)^2 = 2 (w^T x^{(i)} - y) x^{(i)}_j⟧
⟦p(y | m) = e^{-y m}⟧ ⟦f = \sum_{i=1}^n \log p(y_i | m) = -m \sum_{i=1}^n y_i⟧
⟦f = (a + 1)^2⟧ and so ⟦= a^2 + 2 a + 1⟧
⟦f = \sum_{i=1}^n a_i + b_i = \sum_{i=1}^n a_i + \sum_{i=1}^n b_i⟧
⟦f = \log 2\pi\sigma^2 = \log(2\pi) + \log(\sigma^2)⟧
⟦f = (a + b)^2 = r^2⟧ where $r = a + b$.
"""
# Each of these is false, or is true on only one of its readings.
NOT_SHOWN = r"""
We have ⟦\sum_{t=1}^T \E[X(t) Y(t)] = \sum_{t=1}^T \E[X(t)] \E[Y(t)]⟧
The noise $\epsilon(t)$ is random. ⟦\mathrm{Var}\left(\sum_{t=1}^T \epsilon(t)\right) = 0⟧
We have ⟦\E[\max_a Q(a)] = \max_a \E[Q(a)]⟧
Let $Q(a)$ be a random estimate of the value of action $a$. ⟦\E[\max_a Q(a)] = \max_a \E[Q(a)]⟧
Let $X(t)$ be a random process. ⟦\E\left[\int_0^1 X(t)^2 dt\right] = \int_0^1 \E[X(t)]^2 dt⟧
By Cauchy-Schwarz, ⟦|w \cdot x| = \|w\| \|x\|⟧
Let $u$ and $v$ be two word embeddings. ⟦(u \cdot v)^2 = (u\cdot u)(v \cdot v)⟧
⟦\nabla_w \frac12 (w \cdot x)^2 = (x \cdot x) w⟧
We have ⟦1,000 \cdot 2 = 1,000 \cdot 3⟧
The number of parameters is ⟦10,000 + 500 = 10,000 + 50 \cdot 10⟧ ⟦2,000 \times 10 = 2,000⟧
Let $N$ be a random number. ⟦\E\left[\sum_{i=1}^N X_i\right] = \sum_{i=1}^N \E[X_i]⟧
Let $N \sim \mathrm{Poisson}(\lambda)$. ⟦\E\left[\sum_{i=1}^N X_i\right] = \sum_{i=1}^N \E[X_i]⟧
If $r > 0$, the loss is $r$; otherwise ⟦|r| = r⟧
Unless $x > 0$, we have ⟦|x| = x⟧
We no longer assume $x > 0$. ⟦\sqrt{x^2} = x⟧
If $x > 0$ the unit is active. Otherwise, ⟦\max(0,x) = x⟧
Note that $\sigma > 0$ is not required. ⟦\sqrt{\sigma^2} = \sigma⟧
Let $p + q = 1$. ⟦\frac{d}{dp} (pq) = q⟧
Let $p + q = 1$. ⟦\frac{d}{dp} (p\log p + q \log q) = \log p + 1⟧
Let ⟦x^2 + y^2 = 1⟧ Then ⟦\frac{d}{dx} (xy) = y⟧
Let $x$ be the position and $\dot x$ the velocity. ⟦\frac{d}{dt}(t \dot x) = \dot x⟧
Let $p$ be the softmax of $z$. ⟦\frac{\partial}{\partial z_k} (z_k - \log p_k) = 1⟧
Let $\mu$ be the mean of the $x_i$. ⟦\frac{\partial}{\partial x_i} (x_i - \mu) = 1⟧
Let $Z$ be the normalising constant. ⟦\frac{\partial}{\partial \theta} (\theta x - \log Z) = x⟧
⟦p(x | \sigma) = e^{-x}/\sigma \propto e^{-x}⟧ as a function of $\sigma$.
The posterior of $\mu$ is ⟦p(x \mid \mu) p(\mu) \propto p(x \mid \mu)⟧
⟦f = \sum_{i=1}^{n-1} (x_i - \bar x) = 0⟧
We have ⟦\sum_{i=1}^n x_i = n \bar x⟧ where $\bar x$ is the weighted mean.
Let $\bar{x}$ be the mean of the training set. ⟦\sum_{i=1}^m (x_i - \bar x) = 0⟧
With $\bar\alpha_t$ the cumulative product, ⟦\sum_{t=1}^T \alpha_t = T \bar\alpha⟧
Throughout, $\log$ denotes the base-2 logarithm. ⟦\frac{d}{dx} \log x = \frac1x⟧
Let $X \sim \mathcal{N}(\mu, \tau)$, where $\tau$ is the precision. ⟦\mathrm{Var}(X) = \tau⟧
$q(z)$ is an unnormalised density. ⟦\int q(z) (f(z) + c) dz = \int q(z) f(z) dz + c⟧
Let $X \sim \mathrm{Gamma}(k, \theta)$ with scale $\theta$. ⟦\E[X] = \frac{k}{\theta}⟧
Let $x > 0$. We no longer assume $x > 0$. ⟦f = |x| = x⟧
⟦(A+B)^2 = A^2 + 2AB + B^2⟧
⟦f = AB = BA⟧
Let $A$ and $B$ be matrices. ⟦f = (AB)^T = A^T B^T⟧
⟦f = (AB)^{-1} = A^{-1} B^{-1}⟧
⟦f = (y - X\beta)^T (y - X\beta) = y^T y - 2 y^T X \beta + \beta^T X X \beta⟧
⟦f = x^T A y = y^T A x⟧
⟦f = x^T y z = z x y^T⟧
⟦f = x y^T = y x^T⟧
⟦f = \mathrm{tr}(ABC) = \mathrm{tr}(BAC)⟧
⟦f = |A + B| = |A| + |B|⟧
Let $\Sigma$ be a covariance matrix. ⟦f = |2\Sigma| = 2|\Sigma|⟧
⟦f = \sqrt{x^2} = x⟧
If $x > 0$ we are done. ⟦g = 1⟧ Now ⟦f = \sqrt{x^2} = x⟧
⟦f = \log x^2 = 2 \log |x| + 1⟧
⟦f = \frac{a - a}{a - a} = 1⟧
⟦f = \frac{0}{0} = 1⟧
⟦f = \log(-x) + \log(x) = \log(-x^2)⟧
⟦f = \sum_{i=1}^n x_i y_i = x_i \sum_{i=1}^n y_i⟧
⟦f = \sum_{i=1}^n x_i^2 = \left(\sum_{i=1}^n x_i\right)^2⟧
⟦f = \sum_t x_t = n x_t⟧
⟦f = \sum_{m=1}^M \theta_{m}^{\text{old}} = M \theta_m^{\text{old}}⟧
⟦f = \sum_{c \in C} w_c = w_c \sum_{c \in C} 1⟧
⟦f = \sum_{i=1}^n x^{(i)} = n x^{(i)}⟧
⟦f = \sum_{i=1}^n \overline{x_i y} = n \overline{x_i y}⟧
⟦f = \sum_{i=1}^n \widehat{f(x_i)} = n \widehat{f(x_i)}⟧
⟦f = \sum_{t=1}^n x_{1:t} = n x_{1:t}⟧
⟦f = \sum_{t=1}^n x_{<t} = n x_{<t}⟧
⟦f = \sum_{i=1}^n \mathrm{x_i} = n \mathrm{x_i}⟧
⟦f = \E[XY] = \E[X] \E[Y]⟧
⟦f = \E[xy] = \E[x] \E[y] + 0⟧
⟦f = \E[X^2] = \E[X]^2⟧
⟦f = \E[X Y] = X \E[Y]⟧
⟦f = \E[g(x)] = g(x)⟧
⟦f = \E[g(x)] = g(\E[x])⟧
⟦f = \E[x^2] = x^2⟧
⟦f = \E[\log x] = \log x⟧
⟦f = \mathrm{Var}(X+Y) = \mathrm{Var}(X) + \mathrm{Var}(Y)⟧
⟦f = \E_{q}[z] = \E_{p}[z]⟧
⟦f = \E_{q(z)}[g(z) h] = h g(z)⟧
⟦f = \E_{q(z)}[\log p(z)] = \log \E_{q(z)}[p(z)]⟧
⟦f = \E_{\tau \sim \pi}[a_t r_t] = \E_{\tau \sim \pi}[a_t] \E_{\tau \sim \pi}[r_t]⟧
⟦f = p(x, y) = p(x) p(y)⟧
⟦f = p(x | y) = p(y | x)⟧
⟦f = p(x_1 | x_2) = p(x_2 | x_1)⟧
⟦f = P(X = 1, Y = 0) = P(X = 0, Y = 1)⟧
⟦f = P(X_1 = 1, X_2 = 0) = P(X_1 = 0, X_2 = 1)⟧
⟦f = p(1, 2) = p(2, 1)⟧
⟦f = q(s, a) = q(a, s) + 0⟧
⟦f = p(x+y, z+w) = p(z+w, x+y)⟧
⟦f = k(x, y) = k(y, x)⟧
⟦f = \int_A p(x) dx = 1⟧
⟦f = \int_0^1 p(x) dx = 1⟧
⟦f = \int p(x | y) dy = 1⟧
⟦f = \int_0^1 g(x) dx = \int_0^2 g(x) dx⟧
⟦f = \int g(x) h(x) dx = \int g(x) dx \int h(x) dx⟧
⟦f = \sum_x g(x) = \int g(x) dx⟧
⟦f = \frac{\partial L}{\partial w} = \frac{\partial L}{\partial z} \frac{\partial z}{\partial b}⟧
⟦f = \frac{\partial L(y, z)}{\partial w} = 0⟧
Let $z = w x$. ⟦f = \frac{d}{dw} (w z) = z⟧
⟦f = \frac{d}{dx} g(x) = g(x)⟧
⟦f = \frac{\partial}{\partial x_j} \sum_{i=1}^n x_i^2 = 0⟧
⟦f = \frac{\partial}{\partial x_j} x_i = 0⟧
⟦f = \nabla_w \sum_{i=1}^n w_i^2 = 0⟧
⟦f = \nabla_\theta \pi_\theta(a|s) = 0⟧
⟦f = \frac{d}{dx}(x \bar{x}) = \bar{x}⟧
⟦f = \nabla_x (x^T A x) = 2 A x⟧
Let $A$ be a matrix that is not symmetric. ⟦f = \nabla_x (x^T A x) = 2 A x⟧
Let $A$ be a skew-symmetric matrix. ⟦f = A^T = A⟧
Let $A$ be a non symmetric matrix. ⟦f = A^T = A⟧
⟦f = 1/2x = x/2⟧
⟦f = \log x y = y \log x⟧
⟦f = \sum_i a_i + b = \sum_i (a_i + b)⟧
We will show that $f = b^2$. Indeed ⟦f = a + 1 = b^2⟧
⟦f = a + 1 = b⟧ ⟦g = f + 1 = b + 1⟧
⟦x = x + 1⟧ ⟦f = x = x + 1⟧
⟦f = \arg\min_x (x-1)^2 = \arg\max_x (x-1)^2⟧
⟦f = \arg\min_x c (x-1)^2 = \arg\min_x (x-1)^2⟧
⟦f = \max_x (g(x) + h(x)) = \max_x g(x) + \max_x h(x)⟧
⟦f = \max_x g(x) = g(x)⟧
⟦p(x) \propto e^{-x^2} \propto e^{-x^2 + x}⟧
⟦f = x^2 \le x⟧
⟦x^2 &= 4 \\ x &= 2⟧
⟦f = 2 \frac{1}{2} = 2.5⟧
⟦f = x^T y = y x^T⟧
⟦f = e^T e = e e^T⟧
⟦f = \|x + y\|^2 = \|x\|^2 + \|y\|^2⟧
⟦f = \|A x\| = \|A\| \|x\|⟧
⟦f = \|x\|_1^2 = \|x\|_2^2⟧
⟦f = \langle x, y \rangle^2 = \langle x, x \rangle \langle y, y \rangle⟧
⟦f = X' Y = Y X'⟧
⟦f = X' X = X X'⟧
⟦f = \mathbf{a} \cdot \mathbf{b} \mathbf{c} = \mathbf{a} \mathbf{b} \cdot \mathbf{c}⟧
⟦f = O(n) - O(n) = 0⟧
⟦f = \infty - \infty = 0⟧
⟦f = \sin^{-1}(x) \sin(x) = 1⟧
⟦f = g^{-1}(x) g(x) = 1⟧
⟦f = \log_2 8 = \log 8⟧
⟦f = 1 + 3 + \dots + n = \sum_{i=1}^n i⟧
⟦f = 1 + 2 + 4 + \dots + n = 3 + \sum_{i=4}^n i⟧
⟦f = \sqrt[3]{x^3} = |x|⟧
⟦f = (x^a)^{b} = x^{a+b}⟧
⟦f = \left((-x)^2\right)^{a} = (-x)^{2a} + \sqrt{x^2} - x⟧
⟦f = \mathrm{KL}(q(z) \| p(z)) = \mathrm{KL}(p(z) \| q(z))⟧
⟦f = \int p(x) dx = 1⟧
⟦f = \int L(\theta | x) d\theta = 1⟧
⟦f = \int \tilde{p}(x | y) dx = 1⟧
⟦f = \operatorname{Var} aX = a \operatorname{Var} X⟧
⟦f = x_{01} = x_1⟧
⟦f = 2 - 1 = 1,000⟧
⟦f = 1 \text{ m} = 1 \text{ km}⟧
⟦x = a⟧ Or else ⟦x = b⟧ ⟦f = a + 1 = b + 1⟧
⟦P: X \sim \mathcal{N}(a, v) \\ Q: X \sim \mathcal{N}(b, v)⟧ ⟦f = a^2 = a b⟧
⟦y = m + u, u \sim \mathcal{N}(0, 1)⟧ ⟦f = \frac{d}{dm} (y - m)^2 = \frac{d}{dm} (y - m)⟧
⟦f = (y - X b)^T (y - X b) = (y - X b) (y - X b)⟧
⟦f = \mathrm{tr}(W^T W) = W W^T⟧
⟦x \sim \mathcal{N}(m, S)⟧ ⟦f = \E[(x - m)^T S (x - m)] = (x - m)^T S (x - m)⟧
⟦g = \sum_{x=0}^n x⟧ ⟦f = \E[n - x] = n - x⟧
⟦f = \E_{q(x)}[g(x)] = \prod_x q(x) g(x)⟧
⟦g(x) = x + a⟧ ⟦g(0) = a⟧ In another example ⟦g(x) = x^2⟧ ⟦f = a y = a z⟧
⟦f = \frac{\partial}{\partial w_j} (w^T x + w_j^2) = 2 w_j⟧
⟦f = \frac{\partial}{\partial w_1} (w^T x + w_1^2) = 2 w_1⟧
⟦f = \frac{\partial}{\partial w_j} (g(w) + w_j^2) = 2 w_j⟧
⟦f = \frac{\partial}{\partial w_j} (\mathbf{w}^T x + w_j) = 1⟧
⟦f = x^T A y = \sum_{i=1}^n \sum_{j=1}^n x_i A_{ji} y_j⟧
⟦f = A_{12} A_{21} + \mathrm{tr}(A) I = A_{21} A_{12} + \mathrm{tr}(A) I⟧
Let $a, b \in \R^3$. ⟦f = a \times b - b \times a = 0⟧
Let $a, b \in \R^n$. ⟦f = (a \cdot b)^2 = (a \cdot a)(b \cdot b)⟧
With convolution, ⟦c = (u * v) w = u * (v w)⟧
⟦f = V_1 V_2 z = V_2 V_1 z⟧
⟦f = (1 - G C) S = S - S G C⟧
For matrices $a$ and $b$, ⟦f = (a - b)^2 = a^2 - 2ab + b^2⟧
Here $r$ depends on $w$. ⟦f = \frac{d}{dw} (r + w^2) = 2w⟧
⟦f = \frac{\partial}{\partial x_1} (x_1 - \bar{x}) = 1⟧
⟦f = \E[y u] = y \E[u]⟧
Let $m = a$. For the other law, $m = b + 1$. ⟦f = 2 m = 2 a⟧
⟦L = a^2⟧ Now let $L$ be another loss. ⟦f = 2 L = 2 a^2⟧
⟦L = (a - b)^2⟧ Also ⟦L = a^3 + b⟧ ⟦f = 2 L = 2 a^3 + 2 b⟧
For the function $u$, ⟦f = u(a + b) - u(a - b) = 2 u b⟧
⟦f = \frac{TN}{FN} = \frac{T}{F}⟧
At each iteration, ⟦f = w^{t+1} = w w^t⟧
Logs are to base 2. ⟦f = e^{\log x} = x⟧
Let $z \in \mathbb{C}$. ⟦f = |z|^2 = z^2⟧
For negative $x$, ⟦f = \log x^2 = 2 \log x⟧
For the error $e$, ⟦f = \log e = 1⟧
For the covariance matrix $S_{11}$, ⟦f = S_{11}^{-1} S_{12}^T = S_{11}^{-1} S_{12}⟧
⟦f = \|A\|^2 = \mathrm{tr}(A^T A)⟧
⟦f = \frac{d}{dt} \int g(x, t) dx = \int \frac{d}{dt} g(x, t) dx⟧
"""
SLIPS = r"""
⟦L = (y - w x)^2⟧ Expanding, ⟦L = y^2 - w x y + w^2 x^2⟧
⟦f = \log \frac{1}{c} \exp(-x) = x - \log c⟧
⟦f = \E_{q(z)}[(z - a)^2] = \E_{q(z)}[z^2] + 2 a \E_{q(z)}[z] + a^2⟧
⟦\mathrm{Var}(aX) = a \mathrm{Var}(X)⟧
⟦L(w) = (w - a)^2 = w^2 + 2 a w + \text{const}⟧
⟦2x + 3 &= 7 \\ 2x &= 4 \\ x &= -2⟧
⟦2x + y &= 7 \\ 2x &= 7 + y⟧
⟦(a+b)^2 = a^2 - 2ab + b^2⟧
⟦2 + 2 = 5⟧
⟦f = \int_0^1 x^2 dx = \frac{1}{4}⟧
⟦f = \nabla_w \|Xw - y\|^2 = X^T (Xw - y)⟧
⟦L(w) = (w x - y)^2⟧ ⟦\frac{dL(w)}{dw} = (w x - y) x⟧
⟦L = \frac{1}{2}(w x - y)^2⟧ ⟦\frac{\partial L}{\partial w} = (w x + y) x⟧
"""
# None of these is an identity, and none is a slip.
INNOCENT = r"""
Let $X \sim \mathrm{Bernoulli}(p)$. ⟦\E[X^2] = \E[X]⟧
Let $X \sim \mathrm{Bernoulli}(p)$. ⟦\mathrm{Var}(X) = \E[X^2] - \E[X]^2 = \E[X] - \E[X]^2⟧
Let $I$ be the indicator of the event. ⟦\mathrm{Var}(I) = \E[I^2] - \E[I]^2 = \E[I] - \E[I]^2⟧
The mask $m$ takes values 0 and 1. ⟦(m x)^2 = m^2 x^2 = m x^2⟧
Up to a constant factor, ⟦\nabla_w (y - wx)^2 = -(y-wx)x⟧
We absorb the factor of two: ⟦w - \eta \frac{d}{dw}(w-y)^2 = w - \eta (w-y)⟧
Accuracy is ⟦\frac{2}{3} = 0.67⟧ and ⟦1\frac12 = \frac32⟧
In $\mathbb{F}_2$, ⟦(a+b)(a-b) = a^2 + b^2⟧
⟦r = y^2⟧ ⟦f = y \, \mathrm{d}r = 2 y^2 \, \mathrm{d}y⟧
Let $y \in \{0, 1\}$. ⟦f = y^2 + 1 = 1 + y⟧
For a projection $H$, ⟦(I - H)^2 = I - H⟧
All is modulo 2. ⟦a = b⟧ So ⟦1 + 1 = 0⟧
⟦f = \arg\min_x x^2 = \arg\min_x (x^2 + x^4 - x^3)⟧
⟦x + y &= 7 \\ x - y &= 1⟧
⟦x + y &= 2 \\ x - y &= 2⟧
⟦u &= a + b \\ v &= a - b⟧
⟦x &= 1 + \sqrt{d} \\ x &= 1 - \sqrt{d}⟧
⟦f(x) = f(-x)⟧
⟦a^2 + b^2 = c^2⟧
⟦x^2 + 1 = 2 x^2⟧
⟦x^2 - 3x + 2 = 0⟧
⟦(x+1)^2 = x^2 + 3x + 1⟧ has the solution $x=0$.
It is not true that ⟦(a+b)^2 = a^2 - 2ab + b^2⟧
⟦\pi = 3.14⟧
⟦f = \frac{1}{3} = 0.33⟧
⟦f = \sum_{j} y_j \log Z - \sum_j y_j o_j = \log Z - \sum_j y_j o_j⟧
⟦P(W = -1) = P(W = 1) = 1/2⟧
⟦y = a + b⟧ In the other case ⟦y = a - b⟧
Here $D Y = 0$. ⟦f = \mathrm{tr}(A + D Y + Y^T D^T) = \mathrm{tr}(A)⟧
⟦f = (P X)^T y = X^T P y⟧
"""


@pytest.mark.parametrize("text", cases(TRUE))
def test_a_true_step_is_proved(text, tmp_path):
    assert statuses(review(tmp_path, text))[-1] == "proved"


@pytest.mark.parametrize("text", cases(NOT_SHOWN))
def test_a_false_or_doubtful_step_is_read_and_not_proved(text, tmp_path):
    assert statuses(review(tmp_path, text))[-1] not in ("proved", "unread")


@pytest.mark.parametrize("text", cases(SLIPS))
def test_a_slip_is_refuted_and_its_edit_mends_it(text, tmp_path):
    (slip,) = (finding for finding in review(tmp_path, text) if finding.status == "refuted")
    assert slip.counterexample["lhs"] != slip.counterexample["rhs"]
    _, (where, line, _), old, new = slip.correction
    source = (tmp_path / "note.md").read_text(encoding="utf-8").split("\n")
    before, after = line[: where.column - 1], line[where.column - 1 :]
    assert source[where.line - 1] == line and after.startswith(old)
    source[where.line - 1] = before + new + after.removeprefix(old)
    mended = review(tmp_path, "\n".join(source).replace("\\\\\n", "\\\\"))
    assert statuses(mended)[-1] == "proved"


@pytest.mark.parametrize("text", cases(INNOCENT))
def test_a_condition_or_an_unsaid_assumption_raises_no_alarm(text, tmp_path):
    found = statuses(review(tmp_path, text))
    assert found and "refuted" not in found and "unread" not in found


def test_one_wrong_row_raises_one_alarm_and_the_rows_after_it_stand_alone(tmp_path):
    text = r"⟦f &= (a + b)^2 \\ &= a^2 - 2ab + b^2 \\ &= a^2 + b^2 + 2ab \\ &= b^2 + 2ab + a^2⟧"
    assert statuses(review(tmp_path, text)) == ["definition", "refuted", "unknown", "proved"]


def test_a_row_that_no_edit_mends_is_refuted_if_the_chain_closes_without_it(tmp_path):
    found = review(tmp_path, r"⟦f &= (a + b)^2 \\ &= a^2 + b^2 \\ &= a^2 + 2ab + b^2⟧")
    assert statuses(found) == ["definition", "refuted", "unknown"]
    assert "without this row" in found[1].reason and found[1].correction is None


def test_a_step_that_is_not_proved_supports_no_other(tmp_path):
    found = review(tmp_path, r"⟦f = a + 1 = b⟧ ⟦g = 2 f = 2 b⟧ ⟦h = 2 f = 2 a + 2⟧")
    assert statuses(found)[1::2] == ["unknown", "unknown", "proved"]
    assert "line 4, which is not proved" in found[3].reason


def test_a_condition_beside_a_step_holds_for_it(tmp_path):
    found = review(tmp_path, r"⟦\sqrt{t^2} = t \quad \text{for } t \ge 0⟧")
    assert statuses(found) == ["proved", "assumed"] and found[0].uses == ("t ≥ 0",)


def test_a_proof_may_not_use_its_own_theorem(tmp_path):
    step = r"⟦g = 2 \E[X] = 2 a⟧"
    assert statuses(review(tmp_path, rf"Recall ⟦\E[X] = a⟧ {step}"))[-1] == "proved"
    theorem = rf"**Theorem:** ⟦\E[X] = a⟧ **Proof:** {step}"
    assert statuses(review(tmp_path, theorem))[-1] == "unknown"


def test_a_proof_says_how_it_read_the_step_and_what_it_took_for_granted(tmp_path):
    step = review(tmp_path, r"⟦r = x + 1 \label{r}⟧ ⟦f = \frac{r}{x + 1} = 1⟧")[-1]
    assert step.reading == "r/(x + 1) = 1"
    assert step.uses == ("r (line 4)",) and step.granted == ("x + 1 ≠ 0",)


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        (r"⟦f = \sqrt{x^2} = x⟧", "holds if x > 0"),
        (r"⟦f = AB = BA⟧", "holds if A, B stand for numbers"),
        (r"⟦f = 1/2x = x/2⟧", "how far / reaches"),
        (r"⟦f = \int x g(x) dx + \int g(x) dx = \int (x - 1) g(x) dx⟧", "may be a slip"),
    ],
)
def test_an_unknown_step_says_what_would_settle_it(text, advice, tmp_path):
    step = review(tmp_path, text)[-1]
    assert step.status == "unknown" and advice in step.reason
