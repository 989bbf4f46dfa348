"""An object gives what its file gives, and a wrong type is told what is taken."""

import sys
from pathlib import Path

import numpy as np
import pytest
import SimpleITK as sitk
from numpy.testing import assert_allclose, assert_array_equal
from vtkmodules.vtkIOXML import vtkXMLPolyDataReader

import surrogate_ssm
from cycles import breathing_model, frames
from patients import ALONG_BONE, AT_HIP, clicks, ct_of, piece
from surrogate_ssm import (
    BarycentricPoints,
    FitSettings,
    InputError,
    Likelihood,
    PatientData,
    PlaneConstraints,
    build,
    combine,
    fit,
    measure,
    predict,
    track,
)
from surrogate_ssm.geometry.affine import RAS_TO_LPS, Affine
from surrogate_ssm.geometry.itk import to_itk
from surrogate_ssm.geometry.masks.labelmap import rasterise
from surrogate_ssm.geometry.polydata import to_polydata
from surrogate_ssm.geometry.volume import Volume
from surrogate_ssm.io.meshes.files import write_mesh
from surrogate_ssm.io.tables.files import write_table
from surrogate_ssm.workflows.inputs import SHAPE, TABLE, Input, inputs_of
from toy_organs import organ_models, person
from toy_shapes import model_of, pebble, pebbles

STONES = pebbles(12)
STACK, TRIANGLES = np.array([each.vertices for each in STONES]), STONES[0].triangles
HEIGHTS = np.ptp(STACK[..., 2], axis=1)
GRID = Volume(np.zeros((64, 48, 36)), Affine(2 * np.eye(3), np.array([-35.0, -47, -63])))


class Frame:
    """As much of a pandas data frame as the library asks for."""

    def __init__(self, columns, index=None):
        self._columns, self.columns = columns, [*columns]
        self.index = index or range(len(columns[self.columns[0]]))

    def __getitem__(self, title):
        return self._columns[title]


@pytest.fixture(scope="module")
def stones():
    return model_of(STONES)


@pytest.fixture
def files_opened():
    """Those that Python opens from here on, but for code and what is installed with it."""
    opened, recording = [], [True]
    installed = (sys.prefix, sys.base_prefix, str(Path(surrogate_ssm.__file__).parent), "/proc")

    def record(event, arguments):
        if recording and event == "open" and isinstance(name := arguments[0], str | Path):
            opened.extend([name] * (not str(name).startswith(installed)))

    sys.addaudithook(record)  # a hook cannot be taken away
    yield opened
    recording.clear()


def test_from_arrays_and_an_image_to_measurements_and_labels_without_the_disk(
    small_femur_model, small_femurs, new_femur, files_opened, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    shapes, triangles = small_femur_model.training.shapes, small_femur_model.triangles
    landmarks = [small_femur_model.locate(each) for each in shapes]
    heights = [each.height for each in sorted(small_femurs, key=lambda each: each.id)]
    ct, points = to_itk(ct_of(new_femur)), clicks(new_femur, ALONG_BONE)
    files_opened.clear()

    model = surrogate_ssm.build(
        (shapes, triangles), table={"height": heights}, landmarks=landmarks, measurements="femur"
    )
    result = surrogate_ssm.fit(model, image=ct, points=points)
    labels, length = result.label_image(), result.measurements["femur_length"]

    assert (files_opened, [*tmp_path.iterdir()]) == ([], [])
    assert (result.trusted, result.side) == (True, new_femur.side)
    assert result.status["femur_length"] == "observed"
    assert length == pytest.approx(
        measure(model, new_femur.mesh)[0].measurements["femur_length"], abs=3
    )
    for geometry in ("GetSize", "GetOrigin", "GetSpacing", "GetDirection"):
        assert getattr(labels, geometry)() == pytest.approx(getattr(ct, geometry)())
    found, truth = (
        sitk.GetArrayFromImage(labels),
        rasterise(new_femur.mesh, ct_of(new_femur)).voxels,
    )
    assert 2 * np.sum(found & truth) / (found.sum() + truth.sum()) > 0.95
    assert np.corrcoef(model.surrogates["femur_length"].values, heights)[0, 1] > 0.7


@pytest.mark.parametrize(
    "shapes",
    [
        (STACK, TRIANGLES),
        STONES,
        [to_polydata(each) for each in STONES],
        [(each.vertices.tolist(), 1.0 * each.triangles) for each in STONES],
        {f"p{number:02}": each for number, each in enumerate(STONES)},
    ],
    ids=["stack", "meshes", "polydata", "pairs", "by ID"],
)
def test_every_form_of_shapes_builds_the_model_of_their_files(shapes, tmp_path):
    for number, each in enumerate(STONES):
        write_mesh(tmp_path / f"p{number:02}.vtp", each)
    ours, theirs = build(shapes), build(tmp_path)
    assert_allclose(ours.training.shapes, theirs.training.shapes, atol=1e-4)
    assert_array_equal(ours.triangles, theirs.triangles)


def test_a_bare_array_builds_a_model_of_points_that_keeps_none_of_it(stones):
    model = build(mine := STACK.copy())
    mine[:] = 0
    assert not len(model.triangles)
    assert_allclose(model.variances, stones.variances, rtol=1e-4)
    assert np.ptp(model.training.shapes) > 50


@pytest.mark.parametrize(
    "table",
    [
        {"height": HEIGHTS},
        {"id": range(12, 0, -1), "height": HEIGHTS.tolist()},
        {"id": [f"p{n // 2}" for n in range(12)], "side": [*"RL" * 6], "height": HEIGHTS},
        Frame({"height": HEIGHTS}, index=[*"zyxwvutsqpon"]),
    ],
    ids=["no IDs", "falling IDs", "IDs and sides", "index"],
)
def test_shapes_without_ids_take_the_rows_in_their_order(table):
    model = build((STACK, TRIANGLES), table=table, align="none")
    assert_allclose(
        model.surrogates["height"].values, np.ptp(model.training.shapes[..., 2], 1), 1e-5
    )


def test_shapes_with_ids_find_their_rows_as_in_a_file(tmp_path):
    ids = [f"p{number}" for number in range(12)]
    heights = [np.nan, *HEIGHTS[1:].round(3)]
    columns = {"id": ids[::-1], "height (mm)": heights[::-1], "kind": [None, *"ab" * 5, "a"]}
    write_table(tmp_path / "table.csv", [*columns], zip(*columns.values(), strict=True))
    ours, theirs = (
        build(dict(zip(ids, STONES, strict=True)), table=table).summary()["surrogates"]
        for table in (Frame(columns), tmp_path / "table.csv")
    )
    assert ours == theirs
    assert (ours["height"]["known"], ours["height"]["unit"], ours["kind"]["known"]) == (
        11,
        "mm",
        11,
    )


def test_a_table_of_another_length_is_refused():
    with pytest.raises(InputError, match=r"12 shapes.*11 rows"):
        build(STACK, table={"height": HEIGHTS[1:]})
    with pytest.raises(InputError, match="'b' has 1 values, and 'a' has 2"):
        Input.of({"a": [1, 2], "b": [1]}, "table", TABLE).table()


def test_landmarks_are_taken_by_shape_in_order_on_the_template_or_as_a_table():
    shapes, tip = {f"p{number:02}": each for number, each in enumerate(STONES)}, STACK[1, 7]
    row = {"id": ["p01"], "landmark": ["tip"]} | dict(zip("xyz", tip[:, None], strict=True))
    for model in (
        build(shapes, landmarks={"p01": {"tip": tip}}),
        build(shapes, landmarks=row),
        build(STONES, landmarks=[{}, {"tip": tip}, *[None] * 10]),
        build(shapes, landmarks={"tip": tip}, template=to_polydata(STONES[1])),
    ):
        assert_allclose(model.locate(STACK[5])["tip"], STACK[5, 7], atol=1e-3)


def test_appearance_is_learned_from_images_in_memory():
    masks = [rasterise(each, GRID) for each in STONES[:4]]
    images = [to_itk(Volume(100 * each.voxels, each.index_to_lps)) for each in masks]
    assert build(STONES[:4], images=images).summary()["appearance"]


def test_a_label_image_is_measured_as_its_file(stones, tmp_path):
    voxels = 3 * rasterise(pebble(22, 28, 52), GRID).voxels
    voxels[:2, :2, 1:3] = 5
    volume = Volume(voxels, GRID.index_to_lps)
    sitk.WriteImage(to_itk(volume), file := tmp_path / "labels.nrrd")
    theirs, *ours = measure(stones, [file, to_itk(volume), volume], labels=[3])
    for each in ours:
        assert_allclose(each.mesh.vertices, theirs.mesh.vertices)
    with pytest.raises(InputError, match="Cannot use shapes: it has 2 labels"):
        measure(stones, to_itk(volume))


def test_polydata_that_says_it_is_in_ras_is_converted(tmp_path):
    write_mesh(file := tmp_path / "stone.vtp", STONES[0].transformed(RAS_TO_LPS))
    reader = vtkXMLPolyDataReader()
    reader.SetFileName(str(file))
    reader.Update()
    reader.GetOutput().GetFieldData().GetAbstractArray("SPACE").SetValue(0, "RAS")
    assert_allclose(Input.of(reader.GetOutput(), "shapes", SHAPE).shape().vertices, STACK[0])


def test_two_sets_of_points_are_not_taken_for_vertices_and_triangles():
    assert len(inputs_of((STACK[0], STACK[1]), "shapes", SHAPE)) == 2
    assert len(inputs_of((STACK[0], TRIANGLES), "shapes", SHAPE)) == 1


def test_a_surface_and_a_region_fit_as_their_files(small_femur_model, new_femur, tmp_path):
    hip, points = piece(new_femur, 0, 0.4), clicks(new_femur, AT_HIP)
    ball = pebble(12, 12, 12).transformed(Affine(translation=points["LT"]))
    write_mesh(tmp_path / "hip.vtp", hip)
    write_mesh(tmp_path / "ball.vtp", ball)
    theirs = fit(small_femur_model, surface=tmp_path / "hip.vtp", ignore=tmp_path / "ball.vtp")
    ours = fit(small_femur_model, surface=(hip.vertices, hip.triangles), ignore=to_polydata(ball))
    assert ours.status["LT"] == "predicted"
    assert ours.measurements == pytest.approx(theirs.measurements)


class Floor(Likelihood):
    def __init__(self, height):
        self.target = np.array([[0, 0, height]])

    def constraints(self, posterior, level):
        lowest = BarycentricPoints.at_vertices(posterior.vertices[:, 2].argmin()[None])
        return [PlaneConstraints(lowest, np.array([[0, 0, 1.0]]), self.target, np.array([4.0]))]


def test_a_fit_takes_patient_data_likelihoods_and_settings(small_femur_model, new_femur):
    points, floor = clicks(new_femur, AT_HIP), Floor(new_femur.mesh.vertices[:, 2].min())
    data = PatientData(points, side="left", likelihoods=[floor])
    table = {"name": [*points]} | dict(zip("xyz", np.transpose([*points.values()]), strict=True))
    one = fit(small_femur_model, data, settings=FitSettings(click_error=1.0))
    other = fit(small_femur_model, points=table, side="left", likelihoods=[floor], click_error=1)
    assert one.mesh.vertices[:, 2].min() == pytest.approx(floor.target[0, 2], abs=1)
    assert one.settings.click_error == 1
    assert one.summary() == other.summary()
    with pytest.raises(InputError, match="twice"):
        fit(small_femur_model, data, points=points)


def test_frames_are_tracked_in_the_order_given():
    meshes = [*frames(4)]
    series = track(breathing_model(), [to_polydata(each) for each in meshes])
    assert_allclose([x.mesh.volume for x in series.fits], [x.volume for x in meshes], rtol=0.02)


def test_a_part_is_predicted_from_an_object_and_is_then_no_evidence():
    model, parts = combine(organ_models()), person(40)
    seen, other = model.parts
    predicted = predict(model, {seen: to_polydata(parts[seen])}).parts[other].mesh
    assert predicted.volume == pytest.approx(parts[other].volume, rel=0.1)
    with pytest.raises(InputError, match="no evidence"):
        predict(model, {other: predicted})


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: build(3), "shapes, of type int. Give a path, a vtkPolyData"),
        (lambda m: build(None), "shapes"),
        (lambda m: build(STACK.reshape(12, -1)), r"shape \(12, 360\). Give a path"),
        (lambda m: build([*STONES, 0.5]), r"shapes\[12\], of type float"),
        (lambda m: build(STACK, table=HEIGHTS), "a data frame or a mapping of columns"),
        (lambda m: build(STACK, landmarks=7), "a mapping of names to positions"),
        (lambda m: build(STACK, landmarks=[{}]), "an entry, or None, for each shape"),
        (lambda m: build(STACK, measurements={}), "read_definitions"),
        (lambda m: build(STONES, images=STACK), "a SimpleITK.Image"),
        (lambda m: build(STACK, template=m.condition()), "a ShapeModel"),
        (lambda m: measure(m, []), "no shapes"),
        (lambda m: measure(m, (STACK[0], TRIANGLES + 1)), "not among the 120"),
        (lambda m: measure(m, STACK[0] * np.nan), "NaN"),
        (lambda m: measure(m, to_polydata(STONES[0]).NewInstance()), "no vertices"),
        (lambda m: measure(STONES[0], m), "a ShapeModel or the path"),
        (lambda m: m.measure(STONES[0]), "array, and this is a Mesh"),
        (lambda m: m.project(to_polydata(STONES[0])), "array, and this is a .*PolyData"),
        (lambda m: fit(m, image=GRID.voxels), "ndarray.*a SimpleITK.Image or a Volume"),
        (lambda m: fit(m, image=to_polydata(STONES[0])), "a SimpleITK.Image or a Volume"),
        (lambda m: fit(m, image=sitk.Image(9, 9, sitk.sitkInt16)), "2D image"),
        (lambda m: fit(m, image=sitk.Image([9] * 3, sitk.sitkVectorUInt8)), "3 values"),
        (lambda m: fit(m, points=STACK[0]), "a mapping of names to positions"),
        (lambda m: fit(m, points={"tip": "here"}), "three finite coordinates"),
        (lambda m: fit(m, STONES[0]), "a PatientData"),
        (lambda m: fit(m, likelihoods=[len]), "subclass of Likelihood"),
        (lambda m: fit(m, settings={"free_form": False}), "a FitSettings"),
        (lambda m: track(m, 5), "frames, of type int"),
        (lambda m: combine({"a": m, "b": 2}), "a ShapeModel"),
        (lambda m: combine([m, m]), "a mapping"),
        (lambda m: predict(m, STONES[0]), "a mapping"),
        (lambda m: surrogate_ssm.save(m.condition(), "never.ssm"), "a ShapeModel"),
    ],
)
def test_a_wrong_object_is_told_what_is_taken(stones, call, message):
    with pytest.raises(InputError, match=message):
        call(stones)


@pytest.mark.parametrize("name", ["shape{}", "shape{:02}"])
def test_rows_that_name_listed_shapes_by_number_go_to_those(name):
    order = np.random.default_rng(0).permutation(12)
    shapes = np.array([each.vertices for each in STONES])
    table = {"id": [name.format(i + 1) for i in order], "bulk": [STONES[i].volume for i in order]}
    model = build((shapes, STONES[0].triangles), table=table)
    numbers = [int(each.id.removeprefix("shape")) - 1 for each in model.training.records]
    assert_allclose(model.surrogates["bulk"].values, [STONES[i].volume for i in numbers])
    assert_allclose(
        [np.ptp(x, axis=0).prod() for x in model.training.shapes],
        [np.ptp(shapes[i], axis=0).prod() for i in numbers],
        rtol=0.05,
    )
