import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from surrogate_ssm import InputError, load, save
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.io.models.ssm import read_model
from toy_shapes import model_of, pebbles

FORMAT_1 = Path(__file__).parent / "synthetic-format-1.ssm"
"""Six pebbles, 80 to 116 mm long. Users have such files: never write this one again."""


def members():
    with zipfile.ZipFile(FORMAT_1) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def with_member(name, content):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for each, data in (members() | {name: content}).items():
            archive.writestr(each, data)
    return file


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def summaries(model):
    patient = model.condition({"height": 170}, "kde")
    return json.dumps([model.summary(), patient.summary(samples=3)], allow_nan=False)


def test_a_file_of_format_1_still_opens():
    model = load(FORMAT_1)
    assert (model.side, model.synthetic, model.training.people_count) == ("left", True, 6)
    assert model.mean_shape().shape == (60, 3)
    assert_allclose(model.variances, [1041.885, 99.2758, 41.1701], rtol=1e-5)
    assert_allclose(model.surrogates["length"].values, [80, 88, 100, 104, 112, 116])
    assert_array_equal(model.surrogates["height"].values, [150, 158, 170, 174, 182, np.nan])
    assert_allclose(model.locate(model.mean_shape())["middle"], 0, atol=1e-9)
    women = model.condition({"sex": "F"}, "gaussian").mean_shape()
    assert model.measure(women)["length"] == pytest.approx((80 + 88 + 100) / 3)


def test_a_round_trip_changes_nothing(small_femur_model, small_femur_file, tmp_path):
    model = load(small_femur_file)
    assert summaries(model) == summaries(small_femur_model)
    save(model, tmp_path / "again.ssm")
    assert (tmp_path / "again.ssm").read_bytes() == small_femur_file.read_bytes()


@pytest.mark.parametrize("align", ["rigid", "similarity", "none"])
def test_a_round_trip_of_bare_points(tmp_path, align):
    model = model_of(
        [Mesh(mesh.vertices) for mesh in pebbles(4)], ["ä", "ö", "ü", "名"], align=align
    )
    save(model, tmp_path / "m.ssm")
    loaded = load(tmp_path / "m.ssm")
    assert loaded.summary() == model.summary()
    assert_allclose(loaded.condition().sample_shapes(2), model.condition().sample_shapes(2))


def test_damaged_bytes_are_refused_or_harmless():
    content, rng, refused = FORMAT_1.read_bytes(), np.random.default_rng(0), 0
    expected = summaries(load(FORMAT_1))
    for trial in range(600):
        damaged = bytearray(content)
        at = rng.integers(-800 if trial % 2 else -len(content), 0)  # the zip's index comes last
        damaged[at] ^= int(rng.integers(1, 256))
        try:
            model = read_model(io.BytesIO(damaged[: at if trial % 5 == 0 else None]), "m.ssm")
        except InputError as error:
            refused += "m.ssm is damaged" in str(error)
        else:
            assert summaries(model) == expected
    assert 400 < refused < 600


def test_any_wrong_value_in_the_manifest_is_refused_or_leaves_a_model_that_works():
    def changed(node, value):
        if isinstance(node, dict):
            for key in node:
                yield from (node | {key: each} for each in changed(node[key], value))
        elif isinstance(node, list) and node:
            yield from ([*node[:-1], each] for each in changed(node[-1], value))
        yield value

    refusals, accepted = [], 0
    for value in (None, 0, -1, float("nan"), float("inf"), "x", [], ["x"], {}):
        for manifest in changed(json.loads(members()["manifest.json"]), value):
            try:
                model = read_model(with_member("manifest.json", json.dumps(manifest)), "m.ssm")
            except InputError as error:
                refusals.append(str(error))
            else:
                json.dumps([model.summary(), model.condition().summary(2)], allow_nan=False)
                assert model.variances.sum() <= 1.001 * model.summary()["total_variance"]
                accepted += 1
    assert accepted
    assert len(refusals) > 100
    assert all(refusal.startswith("m.ssm") for refusal in refusals)


@pytest.mark.parametrize(
    ("name", "array"),
    [
        ("mean", np.full((60, 3), np.nan)),
        ("mean", np.zeros((59, 3))),
        ("mean", np.array([{"needs": "pickle"}])),
        ("triangles", np.array([[0, 1, 60]])),
        ("variances", np.array([3.0, 2.0, -1.0])),
        ("variables", np.array([[170.0] * 6, [2.0] * 6])),
        ("variables", np.array([[np.inf] * 6, [1.0] * 6])),
        ("variables", np.full((2, 6), np.nan)),
    ],
)
def test_an_impossible_array_is_refused(name, array):
    with pytest.raises(InputError, match=r"m\.ssm is damaged"):
        read_model(with_member(f"{name}.npy", npy(array)), "m.ssm")


def test_a_newer_format_asks_for_an_upgrade_whatever_else_changed():
    with pytest.raises(InputError, match=r"newer.*99.*Upgrade"):
        read_model(with_member("manifest.json", '{"format_version": 99}'), "m.ssm")
