"""What a shape that comes from a model says of itself, and what it may then be used for."""

from surrogate_ssm.errors import InputError
from surrogate_ssm.fitting.result import FittedShape
from surrogate_ssm.io.stamps import Basis, Stamp
from surrogate_ssm.shape_model import ShapeModel
from surrogate_ssm.workflows.inputs import Input

RECORDED = ("measurements", "intervals95", "status", "predicted", "reasons")
"""The keys of a summary that a stamp's record holds, with whether the shape is ``mirrored``."""


def provenance(model: ShapeModel, trusted: bool = True) -> str:
    """The comment in the header of a predicted mesh that has no record, and cannot be measured."""
    return Stamp("predicted", trusted, model.synthetic).comment


def stamp_of_fit(fit: FittedShape) -> Stamp:
    """With the record from which `measure` gives the fit's own results again."""
    basis: Basis = "fitted" if round(fit.share_seen, 2) == 1 and not fit.predicted else "predicted"
    # Its vertices slide along the surface, so only the fit knows its weights on the modes.
    coordinates = fit.posterior.mixture.mean[fit.posterior.latent.coordinates]
    record = {key: getattr(fit, key) for key in RECORDED} | {
        "mirrored": fit.posterior.pose.mirrors,
        "plausibility": float(fit.patient.model.plausibility_test.along_modes(coordinates)),
    }
    return Stamp(basis, fit.trusted, fit.model.synthetic, record)


def is_copy(stamp: Stamp) -> bool:
    """Whether the shape is as good as the surface that it was measured on."""
    return stamp.trusted and stamp.basis == "measured"


def require_evidence(given: Input, *, allow_fitted: bool = False) -> None:
    """Refuse a shape of a model's making, which would count as something seen of the patient.

    With ``allow_fitted``, a trusted fit that saw all of a bone may stand for it beside another.
    """
    stamp = given.stamp()
    if not stamp or is_copy(stamp) or (allow_fitted and stamp.trusted and stamp.basis == "fitted"):
        return
    raise InputError(
        f"{given} is {described(stamp)}, and no evidence of the patient. "
        "Give the scan, surface or points that it was made from."
    )


def described(stamp: Stamp) -> str:
    """For a message: what the file is."""
    if not stamp.trusted:
        return "a result of SurrogateSSM that was not trusted"
    extent = "wholly or partly " if stamp.basis == "predicted" else ""
    return f"a shape that SurrogateSSM {extent}{stamp.basis}"
