"""Every threshold at which a verdict changes. A violation must be significant and material."""


class Level:
    """The error budget: the chance that each test raises a false alarm. They sum to under 5%.

    A test that picks the strongest of several statistics allows for that in its own p-value.
    """

    GROUPS = 0.001
    ISOLATED_ROWS = 0.001

    CURVATURE = 0.005  # of a linear model; given predictions face the next three instead
    CORRECTION_BY_INPUTS = 0.002
    CORRECTION_BY_PREDICTION = 0.002
    BETTER_MODEL = 0.0007
    NEIGHBOURS = 0.001
    TEST_ERROR = 0.002

    SHAPE = 0.005
    SPREAD = 0.005
    BETTER_LOSS = 0.002

    # These four are spent twice: on the training set, and on the test set.
    MEMORY = 0.003
    DRIFT = 0.0005
    MEMORY_OF_SIZE = 0.0005
    DRIFT_OF_SIZE = 0.001

    INPUT_SHIFT = 0.00125
    PAIR_SHIFT = 0.00125
    RANGE_SHIFT = 0.00125
    RELATION_SHIFT = 0.00125
    TEST_SPREAD = 0.0025
    TEST_TAILS = 0.00125
    TEST_SHAPE = 0.00125


class Evidence:
    """Significance levels that raise no alarm themselves."""

    HINT = 10  # a material departure within this factor of its level is "too little data"
    FIRST_TERM = 0.005  # for a term to enter the reference model
    LATER_TERM = 0.1  # once a line is known to be wrong, a missed term harms more than a spare one
    RELATION = 0.01  # that the inputs inform the target
    WEAK_RELATION = 0.03
    SKEW = 0.002
    SIGMAS = 2.6  # the half-width of an interval, for 99% coverage
    TIE_SIGMAS = 1.5  # two losses that are closer than this are tied


class Material:
    """The smallest departures that matter."""

    COPIES = 0.05  # of the rows
    CORRELATION = 0.1  # between the noise of rows that are close in time, or in one group
    UNNAMED_GROUPS = 0.25  # the same, in groups that the audit has to find for itself
    DRIFT = 0.05  # of the noise's variance
    EXCESS_ERROR = 0.05  # of the MSE
    HIDDEN_NOISE = 0.1  # of the residuals' variance: if the mean misses this, the noise is unseen
    TEST_ERROR = 0.2  # of the test MSE, by which the training MSE falls short of it
    INEFFICIENCY = 0.1  # of the rows, which least squares wastes
    SKEW = 0.07  # between the noise's mean and its robust centre, in robust standard deviations
    MISSED_MEAN = 0.02  # the same, as a share of the mean of an amount
    DISTANCE = 0.1  # between two distribution functions; for Gaussians, a shift of σ/4
    SPREAD_RATIO = 1.15
    GAIN = 0.01  # nats a row, when a violation calls for another loss
    GAIN_ALONE = 0.05  # when nothing else does; as much as 10% of the variance
    TIE = 0.03  # nats a row that a loss may lose to a more flexible one, and be preferred
    TIED_SHARE = 2 / 3  # of a learned variance's gain, for a variance tied to the mean to do
    ROW_SHARE = 0.1  # of a statistic, from which a row is named
    PILE = 0.01  # of the rows, at the target's least or greatest value
    SPIKE = 0.25  # of the rows, at any one value
    ROUNDING = 1.5  # the target's step, in standard deviations of the noise


class RowCount:
    """How many rows, beyond those that the model's parameters use up, each thing needs."""

    ANY_TEST = 8
    TEST_SET = 10
    FLOOR = 40
    NO_DEPARTURE = 50  # with fewer, even a gross departure is often missed
    POWER = 250  # with fewer, a term that is nearly significant would be material
    SAMPLE = 20_000  # ample to choose a model; its residuals are then taken on every row
    COMPARISON = 10_000
    PLOT = 3000
