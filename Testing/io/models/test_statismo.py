"""Statismo and Scalismo models: real files, round trips, variants and damage."""

import json
import sys
from dataclasses import replace

import h5py
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from surrogate_ssm import limits
from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.io.meshes.files import write_mesh
from surrogate_ssm.io.models.statismo import (
    StatismoModel,
    read_statismo,
    write_statismo,
)
from surrogate_ssm.io.suffixes import STATISMO_SUFFIXES

MODEL = StatismoModel(
    np.array([[0, 0, 0], [10, 0, 0], [10, 10, 1], [0, 10, -2.5]]),
    np.array([[0, 1, 2], [0, 2, 3]]),
    np.random.default_rng(0).normal(size=(2, 12)).astype(np.float32).astype(float),
    np.array([9, 0.25]),
    noise_variance=0.5,
    credit='Universität Zürich, "CC BY-NC"\n股骨',
    synthetic=True,
)
POINTS = replace(MODEL, triangles=np.empty((0, 3), int), credit="", synthetic=False)
SCALED = MODEL.basis.T * np.sqrt(MODEL.variances)
BOTH_FORMS = pytest.mark.parametrize("name", ["model.h5", "model.h5.json"])


def assert_same(found, expected):
    for name, value in vars(expected).items():
        assert_array_equal(getattr(found, name), value, err_msg=name, strict=True)


def assert_refused(path, reason):
    with pytest.raises(InputError, match=reason) as refusal:
        read_statismo(path)
    assert str(path) in str(refusal.value)


@pytest.fixture
def edited(tmp_path):
    """Writes MODEL with these datasets and these attributes of its representer; None deletes."""

    def edited(datasets=(), **attributes):
        path = tmp_path / "edited.h5"
        write_statismo(path, MODEL)
        with h5py.File(path, "r+") as file:
            for name, text in attributes.items():
                del file["representer"].attrs[name]
                if text is not None:
                    file["representer"].attrs[name] = np.bytes_(text)
            for name, value in dict(datasets).items():
                if name in file:
                    del file[name]
                if isinstance(value, dict):
                    file.create_dataset(name, **value)
                elif value is not None:
                    file[name] = value
        return path

    return edited


@pytest.fixture
def nested(tmp_path, edited):
    """Writes MODEL into each of these groups, with a catalogue of {path: type}."""

    def nested(groups, catalogue=()):
        path = tmp_path / "nested.h5"
        with h5py.File(edited()) as source, h5py.File(path, "w") as file:
            for group in groups:
                source.copy(source["/"], file, group)
            for number, (place, kind) in enumerate(dict(catalogue).items()):
                file[f"catalog/{number}/modelPath"] = np.array([place], "S")
                file[f"catalog/{number}/modelType"] = np.array([kind], "S")
        return path

    return nested


@pytest.fixture
def document(tmp_path):
    write_statismo(tmp_path / "model.json", MODEL)
    return json.loads((tmp_path / "model.json").read_bytes())


def entry(document, path):
    entries = [*document["groups"].values(), *document["datasets"].values()]
    return next(each for each in entries if each["alias"] == [path])


def saved(document, folder):
    (folder / "edited.h5.json").write_text(json.dumps(document))
    return folder / "edited.h5.json"


def test_every_real_file_has_its_expected_values_or_is_refused_by_name(data):
    table = json.loads((data / "formats" / "expected.json").read_text())
    paths = sorted((data / "formats" / "statismo").iterdir())
    assert len(paths) >= 5
    for path in paths:
        expected = table[f"statismo/{path.name}"]
        if expected["cells_shape"][0] == 4:
            assert_refused(path, "tetrahedra, not a surface")
            continue
        model = read_statismo(path)
        assert model.mean.shape == (expected["points"], 3)
        assert model.triangles.T.shape == tuple(expected["cells_shape"])
        assert model.basis.shape == (expected["modes"], 3 * expected["points"])
        assert (model.credit, model.synthetic) == ("", False)
        found = {
            "first_variance": model.variances[0],
            "total_variance": model.variances.sum(),
            "noise_variance": model.noise_variance,
            "first_mean_point_as_stored": model.mean[0],
            "first_basis_column_norm": np.linalg.norm(model.basis[0]),
            "basis_orthonormality_error": np.abs(
                model.basis @ model.basis.T - np.eye(expected["modes"])
            ).max(),
        }
        for key, value in found.items():
            assert_allclose(value, expected[key], 1e-9, 1e-12, err_msg=f"{path.name}: {key}")


@pytest.mark.parametrize("suffix", [*STATISMO_SUFFIXES, ".H5", ".H5.JSON", ".json"])
@pytest.mark.parametrize("model", [MODEL, POINTS], ids=["surface", "points"])
def test_a_model_survives_a_round_trip(tmp_path, suffix, model):
    path = tmp_path / f"fémur 1{suffix}"
    write_statismo(path, model)
    assert_same(read_statismo(path), model)
    assert path.read_bytes().startswith(b"{" if "json" in suffix.lower() else b"\x89HDF")


@BOTH_FORMS
def test_the_bytes_depend_on_the_model_alone(tmp_path, name):
    first, second = tmp_path / name, tmp_path / "elsewhere" / f"other-{name}"
    write_statismo(first, MODEL)
    write_statismo(second, MODEL)
    assert first.read_bytes() == second.read_bytes()


def test_the_hdf5_file_has_what_the_other_tools_require_and_no_times(edited):
    builder = "modelinfo/modelBuilder-0"
    required = {
        "version/majorVersion": ("<i4", ()),
        "version/minorVersion": ("<i4", ()),
        "representer/points": ("<f4", (3, 4)),
        "representer/cells": ("<i4", (3, 2)),
        "model/mean": ("<f4", (12,)),
        "model/pcaBasis": ("<f4", (12, 2)),
        "model/pcaVariance": ("<f4", (2,)),
        "model/noiseVariance": ("<f4", ()),
        "modelinfo/scores": ("<f4", (1, 1)),
        f"{builder}/builderName": ("|S13", ()),
        f"{builder}/buildTime": ("|S25", ()),
    }
    with h5py.File(edited()) as file:
        assert {name: (file[name].dtype.str, file[name].shape) for name in required} == required
        assert {"dataInfo", "parameters"} <= file[builder].keys()
        assert dict(file["representer"].attrs) == {
            "name": b"vtkStandardMeshRepresenter",
            "version": b"1.0",
            "datasetType": b"POLYGON_MESH",
        }
        assert file.visit(lambda name: h5py.h5g.get_objinfo(file[name].id).mtime or None) is None


def test_the_json_file_has_the_bare_scalars_that_scalismo_requires(document):
    assert document.keys() == {"apiVersion", "root", "groups", "datasets"}
    assert entry(document, "/version/minorVersion")["value"] == 9
    attributes = {each["name"]: each for each in entry(document, "/representer")["attributes"]}
    assert attributes["datasetType"]["value"] == "POLYGON_MESH"
    for each in [*attributes.values(), *document["datasets"].values()]:
        assert tuple(each["shape"].get("dims", ())) == np.shape(each["value"])
        assert each["type"].keys() in ({"class", "base"}, {"class", "charSet", "strPad", "length"})
    for group in document["groups"].values():
        assert all(link["id"] in document[link["collection"]] for link in group["links"])


def test_json_needs_no_h5py_even_under_the_name_of_an_hdf5_file(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "h5py", None)
    write_statismo(tmp_path / "model.h5.json", MODEL)
    assert_same(read_statismo((tmp_path / "model.h5.json").rename(tmp_path / "model.h5")), MODEL)


@pytest.mark.parametrize(
    "changes",
    [
        {"model/noiseVariance": [0.5], "version/minorVersion": [9]},
        {"model/mean": MODEL.mean.reshape(-1, 1).astype(">f8")},
        {"model/pcaBasis": {"data": MODEL.basis.T, "chunks": (5, 1), "compression": "gzip"}},
        {"representer/cells": MODEL.triangles.T.astype(np.uint32)},
        {"representer/cells": [[0], [1], [2], [3]]},
        {"representer/points": MODEL.mean.T + 7},
        {"version/majorVersion": 1, "version/minorVersion": 0},
        {"version/minorVersion": 8, "model/pcaBasis": SCALED},
        {"version": None, "model/pcaBasis": SCALED},
    ],
    ids=" ".join,
)
def test_other_ways_to_store_the_same_model(edited, changes):
    assert_same(read_statismo(edited(changes)), MODEL)


def test_a_basis_of_unit_columns_is_not_rescaled_for_want_of_a_version(edited):
    model = read_statismo(edited({"version": None, "model/pcaBasis": np.eye(12, 2)}))
    assert_array_equal(model.basis, np.eye(2, 12))


def test_a_variance_that_rounding_left_below_zero_is_zero(edited):
    changes = {"version": None, "model/pcaBasis": SCALED, "model/pcaVariance": [9, -1e-9]}
    model = read_statismo(edited(changes))
    assert_array_equal(model.variances, [9, 0])
    assert_array_equal(model.basis, MODEL.basis * [[1], [0]])


def test_the_oldest_layout_holds_its_reference_as_a_vtk_file(edited, tmp_path):
    write_mesh(tmp_path / "reference.vtk", Mesh(MODEL.mean - 3, MODEL.triangles))
    reference = np.fromfile(tmp_path / "reference.vtk", np.int8)
    old = dict.fromkeys(["version", "representer/points", "representer/cells"])
    old |= {"model/pcaBasis": SCALED, "representer/reference": reference}
    attributes = {"name": "vtkPolyDataRepresenter", "datasetType": None}
    assert_same(read_statismo(edited(old, **attributes)), MODEL)
    old["representer/reference"] = reference[:-20]
    assert_refused(edited(old, **attributes), "reference mesh: it is damaged")


def test_a_2d_contour_becomes_points_at_z_0(edited):
    basis = MODEL.basis.reshape(2, 4, 3)
    changes = {
        "representer/points": MODEL.mean[:, :2].T,
        "representer/cells": [[0, 1, 2], [1, 2, 3]],
        "model/mean": MODEL.mean[:, :2].ravel(),
        "model/pcaBasis": basis[..., :2].reshape(2, 8).T,
    }
    model = read_statismo(edited(changes, datasetType="LINE_MESH"))
    assert_array_equal(model.mean, MODEL.mean * [1, 1, 0])
    assert_array_equal(model.basis, (basis * [1, 1, 0]).reshape(2, 12))
    assert model.triangles.shape == (0, 3)


def test_a_nested_model_is_found_unless_there_is_a_choice(nested):
    catalogue = {"//left/femur": "POLYGON_MESH_MODEL", "/density": "POLYGON_MESH_DATA_MODEL"}
    assert_same(read_statismo(nested(["left/femur", "density"], catalogue)), MODEL)
    assert_same(read_statismo(nested(["femur"])), MODEL)
    assert_same(read_statismo(nested(["expression", "shape"])), MODEL)
    assert_refused(nested(["femur", "tibia"]), r"several models \(/femur, /tibia\)")
    assert_refused(nested([]), "holds no shape model")


def test_text_of_variable_length_is_not_needed_and_its_damage_does_no_harm(edited):
    path = edited()
    with h5py.File(path, "r+") as file:
        file["representer"].attrs.update(name="any", datasetType="POLYGON_MESH")
    content = bytearray(path.read_bytes())
    heap = content.index(b"GCOL")
    content[heap + 16 : heap + 32] = bytes(16)  # an object of no size, on which HDF5 never advances
    path.write_bytes(content)
    assert_same(read_statismo(path), MODEL)


@pytest.mark.parametrize(
    ("changes", "attributes", "reason"),
    [
        ({}, {"datasetType": "IMAGE"}, "image or a deformation field"),
        ({}, {"datasetType": None, "name": "itkVectorImageRepresenter"}, "deformation field"),
        ({"representer/spacing": [1, 1]}, {"datasetType": None}, "deformation field"),
        ({}, {"datasetType": "VOLUME_MESH"}, "tetrahedra"),
        ({"representer/cells": [[0], [1], [2], [3]]}, {"name": "itk"}, "tetrahedra"),
        ({"representer/colorspace": np.bytes_("RGB")}, {}, "colours"),
        ({"model/mean": np.ones(4), "model/pcaBasis": np.ones((4, 2))}, {}, "value at each point"),
        ({}, {"datasetType": "CUSTOM"}, "unknown kind 'CUSTOM'"),
    ],
)
def test_what_is_no_surface_is_refused_by_name(edited, changes, attributes, reason):
    assert_refused(edited(changes, **attributes), reason)


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"model/mean": np.full(12, np.nan)}, "infinite values in its mean"),
        ({"model/pcaBasis": np.full((12, 2), np.inf)}, "infinite values in its basis"),
        ({"model/pcaVariance": [1, np.nan]}, "infinite values in its variances"),
        ({"model/noiseVariance": np.nan}, "infinite values in its noise"),
        ({"model/pcaVariance": [1, -0.1]}, "negative"),
        ({"model/noiseVariance": -1}, "negative"),
        ({"model/noiseVariance": [1, 2]}, "not a single value"),
        ({"model/pcaVariance": [0, 0]}, "any variance"),
        ({"model/pcaVariance": np.ones(0), "model/pcaBasis": np.ones((12, 0))}, "no modes"),
        ({"model/pcaVariance": [3, 2, 1]}, "do not match"),
        ({"model/mean": np.ones(9)}, "do not match"),
        ({"model/pcaBasis": MODEL.basis}, "do not match"),
        ({"model/pcaBasis": None}, "no model/pcaBasis"),
        ({"model/mean": np.ones(12, complex)}, "complex"),
        ({"model/mean": {"shape": (12,), "dtype": "f4"}}, "not written"),
        ({"model/mean": {"shape": (12,), "dtype": "f4", "chunks": (4,)}}, "not written"),
        ({"representer/cells": [[0], [1], [4]]}, "not among the 4"),
        ({"representer/cells": [[0], [1], [-1]]}, "not among the 4"),
        ({"representer/cells": [[0], [1], [2.5]]}, "indices"),
        ({"representer/cells": None}, "no cells"),
        ({"representer/points": None}, "no representer/points"),
        ({"representer/points": np.ones((4, 3))}, "neither 2D nor 3D"),
        ({"representer": None}, "no representer"),
        ({"version/minorVersion": 7}, "version, 0.7, is unknown"),
    ],
)
def test_damage_is_named(edited, changes, reason):
    assert_refused(edited(changes), reason)


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        ([1], "do not match"),
        ([1, "two"], "damaged"),
        ([1, [2]], "damaged"),
        ([1, None], "NaN"),
        (None, "do not match"),
        ([1, 1e300], "infinite"),
        ([1, 10**400], "damaged"),
    ],
)
def test_damage_in_json_is_named(document, tmp_path, value, reason):
    entry(document, "/model/pcaVariance")["value"] = value
    assert_refused(saved(document, tmp_path), reason)


@BOTH_FORMS
def test_other_files_are_refused(tmp_path, name):
    assert_refused(tmp_path / name, "Check the path")
    for content, reason in [
        (b"", "empty"),
        (b"solid femur", "no Statismo or Scalismo model"),
        (b'{"markups": []}', "not HDF5/JSON"),
        (b'{"a":' * 100_000, "damaged"),
    ]:
        (tmp_path / name).write_bytes(content)
        assert_refused(tmp_path / name, reason)


def test_datasets_are_measured_before_they_are_read(edited, monkeypatch):
    vast = {"shape": (10**6, 10**6), "dtype": "f4", "chunks": (10, 10)}
    assert_refused(edited({"model/pcaBasis": vast}), "unpacks to more than 16 GB")
    monkeypatch.setattr(limits, "MOST_MODEL_BYTES", 8 * MODEL.mean.size - 1)
    monkeypatch.setattr(h5py.Dataset, "__getitem__", lambda *_: pytest.fail("it was read"))
    assert_refused(edited(), "unpacks to more than")


def test_a_model_leads_to_no_other_file(edited, document, tmp_path):
    other, raw = str(tmp_path / "other.h5"), tmp_path / "mean.raw"
    write_statismo(tmp_path / "other.h5", MODEL)
    MODEL.mean.tofile(raw)
    for changes in [
        {"model": h5py.ExternalLink(other, "/model")},
        {"model/mean": h5py.ExternalLink(other, "/model/mean")},
        {"out": h5py.ExternalLink(other, "/"), "model/mean": h5py.SoftLink("/out/model/mean")},
    ]:
        assert_refused(edited(changes), "is a link")
    assert_same(read_statismo(edited({"notes": h5py.ExternalLink(other, "/")})), MODEL)
    outside = {"shape": (12,), "dtype": float, "external": str(raw)}
    assert_refused(edited({"model/mean": outside}), "stored in another file")

    path, layout = edited({"model/mean": None}), h5py.VirtualLayout((12,), "f4")
    layout[:] = h5py.VirtualSource(other, "/model/mean", (12,))
    with h5py.File(path, "r+") as file:
        file.create_virtual_dataset("model/mean", layout)
    assert_refused(path, "stored in another file")

    plugged = {"shape": (12,), "dtype": "f4", "compression": 32001, "allow_unknown_filter": True}
    assert_refused(edited({"model/mean": plugged}), "plug-in")

    entry(document, "/model")["links"][0] |= {"class": "H5L_TYPE_EXTERNAL", "file": other}
    assert_refused(saved(document, tmp_path), "is a link")


@BOTH_FORMS
def test_random_damage_is_refused_or_leaves_a_whole_model(tmp_path, name):
    path, random = tmp_path / name, np.random.default_rng(0)
    write_statismo(path, MODEL)
    original = np.fromfile(path, np.uint8)
    for end in random.integers(len(original) - 1, size=20):
        original[:end].tofile(path)
        assert_refused(path, None)
    is_text = name.endswith(".json")
    alphabet = list(b'0123456789-e.,"[]{}') if is_text else range(256)
    refusals = []
    for _ in range(100):
        damaged = original.copy()
        damaged[random.choice(np.flatnonzero(original), 2)] = random.choice(alphabet, 2)
        damaged.tofile(path)
        try:
            model = read_statismo(path)
        except InputError as error:
            refusals.append(str(error))
            continue
        assert (model.mean.shape, model.basis.shape) == ((4, 3), (2, 12))
        assert model.triangles.shape == (2, 3)
        assert np.isfinite(model.mean[model.triangles]).all()
        assert 0 < model.variances @ np.square(model.basis).sum(axis=1) < np.inf
    assert 10 < len(refusals) < 100
    assert all(str(path) in message for message in refusals)


@BOTH_FORMS
@pytest.mark.parametrize(
    "changes",
    [
        {"mean": MODEL.mean * 1e300},
        {"variances": np.ones(3)},
        {"triangles": np.array([[0, 1, 4]])},
        {"basis": np.ones((0, 12)), "variances": np.ones(0)},
    ],
    ids=" ".join,
)
def test_a_model_that_could_not_be_read_is_not_written(tmp_path, name, changes):
    write_statismo(tmp_path / name, MODEL)
    with pytest.raises(InputError, match=f"Cannot write .*{name}"):
        write_statismo(tmp_path / name, replace(MODEL, **changes))
    assert_same(read_statismo(tmp_path / name), MODEL)
    assert list(tmp_path.iterdir()) == [tmp_path / name]


def test_an_unknown_suffix_is_not_written(tmp_path):
    with pytest.raises(InputError, match=r"model\.txt.*\.h5, \.hdf5, \.h5\.json"):
        write_statismo(tmp_path / "model.txt", MODEL)
