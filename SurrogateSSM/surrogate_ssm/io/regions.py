"""Regions as people mark them: Markups ROIs, label maps, segments and closed surfaces."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.affine import Affine
from surrogate_ssm.geometry.masks.labelmap import rasterise
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.regions import Box, Region, masked, union
from surrogate_ssm.geometry.surfaces.solids import capped
from surrogate_ssm.geometry.volume import Volume
from surrogate_ssm.io.images.files import read_mask
from surrogate_ssm.io.meshes.files import read_mesh
from surrogate_ssm.io.points.files import write_markups
from surrogate_ssm.io.points.placed_point import to_lps
from surrogate_ssm.io.suffixes import MESH_SUFFIXES, suffix_of
from surrogate_ssm.io.text import read_json

_CELLS = 100  # along a surface's longest side


def read_region(path: Path, labels: Sequence[int] = (), segments: Sequence[str] = ()) -> Region:
    """Read a region in LPS. ``labels`` and ``segments`` choose from a label map."""
    if path.suffix.lower() == ".json":
        return union(_read_rois(path))
    if suffix_of(path) in MESH_SUFFIXES:
        return inside(read_mesh(path), str(path))
    return masked(read_mask(path, labels, segments))


def write_boxes(path: Path, boxes: Mapping[str, Box]) -> None:
    """Write named boxes as Markups ROIs in one ``.mrk.json`` file."""
    write_markups(
        path,
        [
            {
                "type": "ROI",
                "name": name,
                "coordinateSystem": "LPS",
                "roiType": "Box",
                "center": box.frame.translation.tolist(),
                "orientation": box.frame.linear.ravel().tolist(),
                "size": box.size.tolist(),
                "insideOut": False,
                "controlPoints": [{"id": "1", "position": box.frame.translation.tolist()}],
            }
            for name, box in boxes.items()
        ],
    )


def _read_rois(path: Path) -> list[Region]:
    content = read_json(path)
    try:
        regions = [_roi(path, each) for each in content["markups"] if each["type"] == "ROI"]
    except InputError:
        raise
    except (LookupError, TypeError, ValueError):
        regions = []
    if not regions:
        raise InputError(f"{path} holds no whole Markups ROI. Draw one in Slicer, and save it.")
    return regions


def _roi(path: Path, markup: Mapping[str, Any]) -> Region:
    axes = np.array(markup.get("orientation", np.eye(3)), float).reshape(3, 3).T
    centre, size = (np.array(markup[key], float).reshape(3) for key in ("center", "size"))
    if not (np.isfinite([*axes, centre, size]).all() and size.min() > 0 and np.linalg.det(axes)):
        raise ValueError("no box")
    system = markup.get("coordinateSystem", "LPS")
    box = Box(Affine(to_lps(path, system, axes).T, to_lps(path, system, centre)), size)
    return (lambda points: ~box(points)) if markup.get("insideOut") else box


def inside(mesh: Mesh, origin: str) -> Region:
    """Make the region that a surface encloses."""
    if not mesh.is_surface:
        raise InputError(
            f"{origin} holds bare points, which enclose nothing. Give a closed surface."
        )
    extent = np.ptp(mesh.vertices, axis=0)
    pitch = extent.max() / _CELLS
    voxels = np.zeros((extent / pitch).astype(int)[::-1] + 2, np.uint8)
    grid = Volume(voxels, Affine(pitch * np.eye(3), mesh.vertices.min(axis=0)))
    return masked(rasterise(capped(mesh), grid))
