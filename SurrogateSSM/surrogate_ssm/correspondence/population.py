"""One mesh on all of a set of shapes."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, get_args

import numpy as np

from surrogate_ssm.correspondence.given import Given
from surrogate_ssm.correspondence.registration import Registered, Registration
from surrogate_ssm.correspondence.shape_set import ShapeSet
from surrogate_ssm.correspondence.template import make_template
from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.repair import outward, repaired
from surrogate_ssm.progress import Progress
from surrogate_ssm.wording import listed

CorrespondenceMethod = Literal["auto", "given", "surface", "demons"]

_DEFAULT_VERTICES = 6000
_FEWEST_VERTICES, _MOST_VERTICES = 50, 200_000


@dataclass(frozen=True, eq=False)
class Correspondence:
    """The template, its fit to each shape, and warnings about some shapes, by their index."""

    template: Mesh
    fits: list[Registered]
    notes: list[tuple[int, str]]


def correspond(
    shapes: ShapeSet,
    method: CorrespondenceMethod,
    template: Mesh | None,
    vertices: int | None,
    progress: Progress,
) -> Correspondence:
    """Fit the template, or one made with so many vertices, unless the shapes share a mesh."""
    _check_options(method, template, vertices)
    everyone = range(len(shapes))
    if method == "given" or (method == "auto" and vertices is None):
        reference = outward(template or shapes.as_given(0))
        given = Given(reference)
        strangers = (i for i in everyone if not given.corresponds(shapes.as_given(i)))
        if method == "given":
            return _as_given(shapes, reference, [*strangers])
        if next(strangers, None) is None:
            return _as_given(shapes, reference, [])

    trust_scanner = True
    if template is None:
        surfaces = [partial(shapes.surface, index) for index in everyone]
        template, trust_scanner = make_template(surfaces, vertices or _DEFAULT_VERTICES, progress)
    elif template.is_surface:
        template = repaired(template)
    else:
        raise InputError(
            "The template is bare points, and the shapes are not in correspondence with them. "
            "Give the same points in the same order, or a template that is a surface."
        )
    registration = Registration(template, "demons" if method == "demons" else "surface")
    fits = []
    for index in progress(everyone, "Fitting the template"):
        fit = registration.register(shapes.surface(index), trust_scanner=trust_scanner)
        fits.append(replace(fit, vertices=fit.vertices.astype(np.float32)))
    return Correspondence(template, fits, [*shapes.notes.items()])


def _as_given(shapes: ShapeSet, reference: Mesh, doubtful: list[int]) -> Correspondence:
    given, fits = Given(reference), []
    for index, source in enumerate(shapes.sources):
        shape = shapes.as_given(index)
        if len(shape.vertices) != len(reference.vertices):
            raise InputError(
                f"{source.origin} has {len(shape.vertices)} vertices where "
                f"{len(reference.vertices)} are expected, so it is not in correspondence. "
                "Use --correspondence surface."
            )
        fits.append(given.register(shape))
    warning = (
        "The vertices of {} do not seem to correspond to the others'. "
        "If their order differs, use --correspondence surface."
    )
    return Correspondence(reference, fits, [(i, warning.format(shapes.ids[i])) for i in doubtful])


def _check_options(method: str, template: Mesh | None, vertices: int | None) -> None:
    if method not in (methods := get_args(CorrespondenceMethod)):
        raise InputError(f"There is no correspondence '{method}', only {listed(methods)}.")
    if vertices is None:
        return
    if template is not None or method == "given":
        raise InputError(
            "A template or given meshes keep their own vertices. Leave out --vertices."
        )
    if not _FEWEST_VERTICES <= vertices <= _MOST_VERTICES:
        raise InputError(
            f"--vertices must be from {_FEWEST_VERTICES} to {_MOST_VERTICES}, not {vertices}."
        )
