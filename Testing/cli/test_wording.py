import pytest

from surrogate_ssm.cli import condition, info
from toy_shapes import model_of, pebble, pebbles


def test_one_mode_is_singular():
    text = info.text(model_of([pebble(height=each) for each in (40, 50, 60)]).summary())
    assert "1 mode holds 100.0 % of the variance." in text


@pytest.mark.parametrize(("method", "bandwidth"), [("gaussian", None), ("kde", 2)])
def test_the_implausible_samples_of_a_kernel_density_are_explained(method, bandwidth):
    patient = model_of(pebbles(12)).condition({}, method, bandwidth=bandwidth)
    assert ("wider than its data" in condition.text(patient.summary(200))) == (method == "kde")
