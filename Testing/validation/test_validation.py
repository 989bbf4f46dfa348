"""The figures of a validation, against slow and obvious ways to get them."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from surrogate_ssm import InputError, validate
from surrogate_ssm.geometry.affine import superimpose
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.learning.revision import without
from surrogate_ssm.model.surrogate import Surrogate
from surrogate_ssm.validation import plan
from surrogate_ssm.validation.effects import effects
from surrogate_ssm.validation.groups import compare_groups
from surrogate_ssm.validation.metrics import reconstruction_errors, specificity
from toy_shapes import model_of, pebble, pebbles

NAN = np.nan


def of_people(model, people):
    records = zip(model.training.records, people, strict=True)
    named = tuple(replace(record, person=str(person)) for record, person in records)
    return replace(model, training=replace(model.training, records=named))


def rms(offsets):
    return np.sqrt(np.mean(np.sum(np.square(offsets), axis=-1)))


@pytest.fixture(scope="module")
def model():
    """Five people with two shapes each. The last has no height, and alone is of kind c."""
    meshes = pebbles(10, vertices=30)
    heights = np.array([each.vertices[0, 2] for each in meshes]) + np.arange(10) % 3
    heights[8:] = NAN
    kinds = Surrogate("kind", np.array([0.0, 0, 1, 1, 0, 0, 1, 1, 2, 2]), levels=("a", "b", "c"))
    built = of_people(model_of(meshes), np.arange(10) // 2)
    return built.with_variables([Surrogate("height", heights), kinds])


@pytest.fixture(scope="module")
def found(model):
    return validate(model)


@pytest.mark.parametrize("method", ["auto", "gaussian", "kde"])
def test_error_and_coverage_are_those_of_models_without_each_person(model, found, method):
    misses, inside, heights = [], [], []
    for index, truth in enumerate(model.training.shapes[:8]):
        rest = without(model, [f"p{index // 2 * 2 + n:03}" for n in (0, 1)])
        height = model.surrogates["height"].values[index]
        patient = rest.condition({"height": height}, method)
        misses.append(superimpose(truth, rest.mean_shape())(truth) - patient.mean_shape())
        inside.append(np.abs(misses[-1]) <= 1.96 * patient.deviations)
        free = rest.condition({}, method).summary()["surrogates"]["height"]
        heights.append(
            (height - free["mean"], free["interval95"][0] <= height <= free["interval95"][1])
        )
    scores = found["sets"]["height"]["methods"][method]
    assert scores["error"] == pytest.approx(rms(misses), rel=1e-5)
    assert scores["coverage95"] == pytest.approx(np.mean(inside))
    assert "height" not in scores["surrogates"]
    offsets, held = np.array(heights).T
    assert found["sets"]["none"]["methods"][method]["surrogates"]["height"] == pytest.approx(
        {"count": 8, "error": rms(offsets[:, None]), "coverage95": held.mean()}
    )


def test_the_headline_pools_the_sets_and_skips_shapes_without_their_inputs(found):
    sets = found["sets"]
    counts = {label: each["shapes"] for label, each in sets.items()}
    assert counts == {"none": 10, "variables": 8, "height": 8, "kind": 8}
    shares = [each["methods"]["auto"]["coverage95"] for each in sets.values()]
    assert found["coverage95"] == pytest.approx(np.average(shares, weights=[*counts.values()]))
    assert found["errors"]["kind"] == sets["kind"]["methods"]["auto"]["error"]
    assert sets["none"]["methods"]["auto"]["surrogates"]["kind"]["coverage95"] == 0.8


def test_a_twin_is_no_help_unless_all_shapes_are_of_one_person():
    twins = model_of([each for each in pebbles(4, vertices=30) for _ in range(2)], keep=["all"])
    apart, alone = (validate(of_people(twins, p)) for p in (np.arange(8) // 2, np.zeros(8)))
    assert alone["generalisation"]["mean"][-1] < 0.2 * apart["generalisation"]["mean"][-1]
    assert (apart["left_out"]["by"], alone["left_out"]["by"]) == ("person", "shape")
    assert "one person" in alone["warnings"][-1]


def test_the_third_coordinate_of_points_in_a_plane_is_not_counted():
    rng = np.random.default_rng(0)
    points = rng.normal(0, 20, (9, 3)) + rng.normal(size=(5, 9, 3))
    flat = model_of([*map(Mesh, points * [1, 1, 0])], align="none")
    inside = [
        np.abs(truth - rest.mean_shape()) <= 1.96 * rest.condition().deviations
        for index, truth in enumerate(flat.training.shapes)
        for rest in [without(flat, [f"p{index:03}"])]
    ]
    assert validate(flat)["coverage95"] == pytest.approx(np.mean(np.array(inside)[..., :2]))


def test_a_person_who_cannot_be_spared_is_reported():
    result = validate(of_people(model_of(pebbles(5, vertices=12)), [0, 0, 0, 1, 2]))
    assert result["left_out"] == {"by": "person", "folds": 2, "shapes": 2}
    assert "3 of the shapes cannot be left out" in result["warnings"][-1]


def test_a_large_model_is_sampled_by_person_unless_all_is_asked_for(model, monkeypatch):
    monkeypatch.setattr(plan, "_BUDGET", 0)
    monkeypatch.setattr(plan, "_FEWEST_SCORED", 3)
    quick, full = (plan.Plan.of(model, {}, 2, full, 0) for full in (False, True))
    assert ([*quick.sets], quick.scored.sum(), len(quick.warnings)) == (["none", "variables"], 6, 2)
    assert (len(full.sets), full.scored.sum(), full.warnings) == (4, 10, ())
    assert (quick.scored[::2] == quick.scored[1::2]).all()
    assert (quick.folds[::2] == quick.folds[1::2]).all()
    assert {*quick.folds} == {0, 1}


def test_the_curves_are_distances_between_whole_shapes(model):
    new = model.space.aligned(pebble(22, 28, 57, 3, vertices=30).vertices)
    fits = [model.shape(model.project(new)[:count]) for count in (1, 2, 3)]
    assert_allclose(
        reconstruction_errors(model.space, new)[1:4], [rms(new - x) for x in fits], 1e-5
    )
    weights = np.random.default_rng(1).normal(size=(800, 2)) * np.sqrt(model.variances[:2])
    offsets = model.shape(weights)[:, None] - model.training.shapes
    nearest = np.sqrt(np.sum(offsets**2, axis=-1).mean(axis=-1)).min(axis=1)
    assert specificity(model, 0)["mean"][1] == pytest.approx(nearest.mean(), rel=0.06)


def test_correlations_use_the_shapes_that_have_both_values(model, found):
    names, r = found["correlations"].values()
    heights, kinds = (model.surrogates[name].values[:8] for name in ("height", "kind"))
    assert r[0][names.index("kind = b")] == pytest.approx(np.corrcoef(heights, kinds)[0, 1])
    assert r[0][names.index("kind = c")] is None


def test_a_surrogate_acts_where_it_moves_the_shape():
    rng = np.random.default_rng(0)
    points, cause = rng.normal(0, 20, (6, 3)) + rng.normal(0, 0.2, (40, 6, 3)), rng.normal(size=40)
    points[:, 2, 0] += 3 * cause
    built = model_of([*map(Mesh, points)], align="none").with_variables([Surrogate("c", cause)])
    effect = effects(built)["c"]
    assert effect.explained[2] > 0.95 > 0.2 > np.delete(effect.explained, 2).max()
    assert_allclose(effect.shift[2], [3 * cause.std(ddof=1), 0, 0], atol=0.1)


def test_groups_that_differ_only_in_size_are_alike_at_equal_size():
    meshes = pebbles(6, vertices=30)
    built = model_of(meshes + [each.with_vertices(1.4 * each.vertices) for each in meshes])
    built = built.with_variables([Surrogate("large", np.repeat([0.0, 1], 6))])
    true, equal = (compare_groups(built, "large", (), each, 499, 0) for each in (False, True))
    assert true.difference.p < 0.01 < 0.99 < equal.difference.p
    assert equal.difference.distance < 1e-3 < 10 < true.difference.distance


def test_a_femur_model_gets_the_papers_conditions(small_femur_model):
    result = validate(small_femur_model, folds=2)
    assert [*result["errors"]][:5] == ["none", "variables", "measurements", "all", "femur_length"]
    assert result["errors"]["femur_length"] < 0.7 * result["errors"]["none"]
    first, second, third = result["conditions"]
    assert [*third["given"]] == ["age", "height", "weight"]
    held, free = (each["methods"]["kde"]["samples"]["femur_length"] for each in (first, second))
    assert held["mean"] == pytest.approx(first["given"]["femur_length"], abs=0.5)
    assert held["variance_percent"] < 0.1 < free["variance_percent"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"inputs": [["height", "age"]]}, "no surrogate 'age'"),
        ({"inputs": [[]]}, "is empty"),
        ({"conditions": [{"kind": "d"}]}, "has no 'd'"),
        ({"compare": "height"}, "does not divide.*has kind"),
        ({"compare": "kind"}, "two different groups.*a, b and c"),
        ({"compare": "kind", "groups": ["a", "A"]}, "two different groups"),
        ({"compare": "kind", "groups": ["a", "c"]}, "kind = c has 1 person"),
        ({"compare": "kind", "permutations": 0}, "permutations, not 0"),
        ({"equal_size": True}, "belong to `compare`"),
        ({"folds": 1}, "at least 2 folds"),
        ({"seed": -1}, "seed"),
        ({"out": "femur.ssm"}, r"End its name in \.html"),
    ],
)
def test_a_mistake_is_refused_before_the_long_work(model, options, message):
    with pytest.raises(InputError, match=message):
        validate(model, progress=lambda *_: pytest.fail("the work began"), **options)
