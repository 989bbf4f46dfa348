"""Each public sample of points, surfaces and segments reads to the values that come with it."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

from surrogate_ssm.geometry.affine import RAS_TO_LPS
from surrogate_ssm.io.images.files import read_mask
from surrogate_ssm.io.images.itk_files import read_header
from surrogate_ssm.io.images.labels import segments_in
from surrogate_ssm.io.meshes.files import read_mesh
from surrogate_ssm.io.points.files import read_points

# These tell where a file is from and how it is stored, not what it holds.
ABOUT_THE_FILE = {"source", "licence", "note", "sha256", "version", "type", "strips"}
ABOUT_THE_FILE |= {"rows", "fields_per_row", "control_points", "value_stored_by_slicer"}
ABOUT_THE_FILE |= {"space", "coordinate_system"}


def slicer_points(path):
    ras = np.array([RAS_TO_LPS(point.position) for point in read_points(path)])
    found = {"defined_points": len(ras), "first_defined_ras": None}
    if len(ras):
        found |= {"first_defined_ras": ras[0], "centroid_ras": ras.mean(axis=0)}
    if len(ras) > 1:
        found["length_mm"] = np.linalg.norm(ras[1] - ras[0])
    if len(ras) == 3:
        a, b = ras[[0, 2]] - ras[1]
        found["angle_deg"] = np.degrees(np.arctan2(np.linalg.norm(np.cross(a, b)), a @ b))
    return found


def scalismo_points(path):
    first, *rest = read_points(path)
    return {
        "points": 1 + len(rest),
        "first_id": first.name,
        "first_point_as_stored": first.position,
    }


def surface(path):
    mesh = read_mesh(path)
    found = {"points": len(mesh.vertices), "polygons": len(mesh.triangles)}
    for frame, points in {"ras": RAS_TO_LPS(mesh.vertices), "as_stored": mesh.vertices}.items():
        found[f"first_point_{frame}"] = points[0]
        found[f"bounds_{frame}"] = [points.min(axis=0), points.max(axis=0)]
    return found


def segmentation(path):
    header, segments = read_header(path, "NrrdImageIO"), []
    for each in segments_in({key: header.GetMetaData(key) for key in header.GetMetaDataKeys()}):
        mask = read_mask(path, segments=[each.name])
        centre = RAS_TO_LPS(mask.index_to_lps(np.argwhere(mask.voxels).mean(axis=0)[::-1]))
        place = {"voxels": mask.voxels.sum(), "centroid_ras": pytest.approx(centre, abs=1e-3)}
        segments.append(each._asdict() | place)
    layers = header.GetNumberOfComponents()
    return {"sizes": [layers] * (layers > 1) + list(mask.size), "segments": segments}


@pytest.mark.parametrize(
    ("folder", "count", "read"),
    [
        ("fcsv", 9, slicer_points),
        ("mrk", 6, slicer_points),
        ("scalismo-landmarks", 5, scalismo_points),
        ("mesh", 5, surface),
        ("seg", 2, segmentation),
    ],
)
def test_every_sample_reads_to_all_its_expected_values(data, folder, count, read):
    samples = json.loads((data / "formats" / "expected.json").read_text())
    paths = list((data / "formats" / folder).iterdir())
    assert len(paths) == count
    for path in paths:
        expected, found = samples[f"{folder}/{path.name}"], read(path)
        for key in expected.keys() - ABOUT_THE_FILE:
            if key in ("first_id", "segments") or expected[key] is None:
                assert found[key] == expected[key], (path.name, key)
            else:
                assert_allclose(found[key], expected[key], 1e-6, err_msg=f"{path.name} {key}")
