"""Many noisy observations as few."""

import numpy as np
from scipy.linalg import solve_triangular

from surrogate_ssm.arrays import Floats


def compressed(design: Floats, values: Floats) -> tuple[Floats, Floats, float]:
    """At most one row per coordinate that say the same as these, (m, d), all of unit noise.

    Also returns the χ² that no coordinates could have explained.
    """
    if len(values) <= design.shape[1]:
        return design, values, 0.0
    information = design.T @ design
    # A coordinate that nothing observes would leave it singular.
    information[np.diag_indices_from(information)] *= 1 + 1e-12
    root = np.linalg.cholesky(information + 1e-12 * np.eye(len(information)))
    few = solve_triangular(root, values @ design, lower=True, check_finite=False)
    return root.T, few, max(float(values @ values - few @ few), 0.0)
