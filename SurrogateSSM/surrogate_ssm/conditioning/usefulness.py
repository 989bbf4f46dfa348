"""What to measure next."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from surrogate_ssm.conditioning.distribution import ConditionalDistribution


def variance_reduction(patient: ConditionalDistribution) -> dict[str, float]:
    """The share of the shape's variance that each unknown surrogate is expected to remove.

    For ``auto`` that is what it did for left-out people, so a chance correlation counts for
    little. For the paper's methods it is what their covariance says.
    """
    posterior, joint = patient.posterior, patient.posterior.joint
    observed, shares = posterior.observed, {}
    for name in patient.model.surrogates:
        known = [*observed.columns, *joint.columns[name]]
        if name in patient.given:
            continue
        if not (new := [c for c in joint.independent(known) if c not in observed.columns]):
            shares[name] = 0.0
        elif patient.method == "auto":
            error = patient.model.calibration.shape_error
            after = error([*observed.columns, *new], [*observed.errors, *[0.0] * len(new)])
            shares[name] = max(1 - after / error(observed.columns, [*observed.errors]), 0.0)
        else:
            root = posterior.mixture.root
            removed = np.sum((root[joint.shape] @ np.linalg.qr(root[new].T).Q) ** 2)
            shares[name] = float(removed / max(np.sum(root[joint.shape] ** 2), 1e-300))
    return dict(sorted(shares.items(), key=lambda each: -each[1]))
