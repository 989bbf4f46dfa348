"""A model with fewer modes."""

from dataclasses import replace

import numpy as np
from scipy.linalg import block_diag

from surrogate_ssm.model import bases
from surrogate_ssm.model.diagnostics import diagnosed
from surrogate_ssm.model.space import Basis, Reduction, ShapeSpace
from surrogate_ssm.model.training import SummaryStatistics
from surrogate_ssm.shape_model import ShapeModel


def reduced(model: ShapeModel, count: int, basis: Basis) -> ShapeModel:
    """With so many modes. They come from the training shapes, whatever the model had kept."""
    widest = bases.widest_space(model)
    bases.check(model, basis, count, len(widest.pca.variances))
    space = bases.reduced_space(model, widest, basis, int(count))
    if summary := model.training.summary:
        training = replace(model.training, summary=_within(summary, widest, space))
        return replace(model, space=space, training=training)
    return diagnosed(replace(model, space=space))


def reduced_again(model: ShapeModel, reduction: Reduction) -> ShapeModel:
    """A model of all the modes of other shapes, reduced likewise as far as they allow."""
    count = min(reduction.modes, len(model.variances))
    bases.check(model, reduction.basis, count, count)
    return replace(model, space=bases.reduced_space(model, model.space, reduction.basis, count))


def _within(summary: SummaryStatistics, before: ShapeSpace, after: ShapeSpace) -> SummaryStatistics:
    """In the coordinates of the smaller space. The variance that it drops joins the residuals."""
    surrogates = len(summary.mean) - len(before.basis)
    change = block_diag(
        np.tensordot(after.basis, before.basis, ((1, 2), (1, 2))), np.eye(surrogates)
    )
    dropped = np.sqrt(max(before.pca.variances.sum() - after.pca.variances.sum(), 0))
    rms, median = np.hypot([summary.residuals.rms, summary.residuals.median], dropped).tolist()
    return replace(
        summary,
        mean=change @ summary.mean,
        covariance=change @ summary.covariance @ change.T,
        residuals=replace(summary.residuals, rms=rms, median=median),
    )
