"""What a shape that comes from a model says of itself, and what it may then be used for."""

from collections.abc import Callable

from surrogate_ssm.correspondence.given import GivenCorrespondence
from surrogate_ssm.diagnostics import Diagnostic, Subject
from surrogate_ssm.errors import InputError
from surrogate_ssm.fitting.result import FittedShape
from surrogate_ssm.geometry.affine import MIRROR
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.vectors import dot
from surrogate_ssm.io.stamps import Basis, Stamp
from surrogate_ssm.shape_model import ShapeModel
from surrogate_ssm.workflows.inputs import Input

RECORDED = ("measurements", "intervals95", "status", "predicted", "reasons")
"""The keys of a summary that a stamp's record holds, with whether the shape is ``mirrored``."""

_SAME_SHAPE = 3  # usual surface errors; the closest two of 35 real femurs are seven apart


def provenance(model: ShapeModel, trusted: bool = True) -> str:
    """Word the stamp of a predicted mesh that has no record, and so cannot be measured."""
    return Stamp("predicted", trusted, model.synthetic).comment


def stamp_of_fit(fit: FittedShape) -> Stamp:
    """Make a fit's stamp, with the record from which `measure` gives its results again."""
    basis: Basis = "fitted" if round(fit.share_seen, 2) == 1 and not fit.predicted else "predicted"
    record = {key: getattr(fit, key) for key in RECORDED} | {
        "mirrored": fit.posterior.pose.mirrors,
        "plausibility": fit.plausibility,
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


def lost_stamp(
    model: ShapeModel, mesh: Mesh, name: str, stamp: Callable[[], Stamp | None]
) -> list[Diagnostic]:
    """Object to a shape that can only have come from this model, and does not say what it rests on.

    If a model's template was fitted to its shapes, no scan has that mesh. The exception is a
    training shape, one of which may have been the template.
    """
    usual = model.training.usual_error
    if len(mesh.vertices) != len(model.space.mean) or not usual:
        return []
    if not GivenCorrespondence(model.mean_mesh).corresponds(mesh) or stamp():
        return []
    for shape in map(model.space.aligned, (mesh.vertices, MIRROR(mesh.vertices))):
        gaps = (dot(shape - each, model.mean_mesh.vertex_normals) for each in model.training.shapes)
        if any(abs(each).mean() < _SAME_SHAPE * usual for each in gaps):
            return []
    return [
        Diagnostic(
            "stamp_lost",
            Subject(name),
            " has the model's own mesh, so it came from the model, but it does not say how much of "
            "it was seen. Give the result as SurrogateSSM made it, or the scan that it came from.",
        )
    ]


def described(stamp: Stamp) -> str:
    """Say in a message's words what a shape with this stamp is."""
    if not stamp.trusted:
        return "a result of SurrogateSSM that was not trusted"
    extent = "wholly or partly " if stamp.basis == "predicted" else ""
    return f"a shape that SurrogateSSM {extent}{stamp.basis}"
