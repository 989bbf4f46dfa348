import pytest

import surrogate_ssm
from surrogate_ssm.io.meshes.files import write_mesh


@pytest.fixture(scope="session")
def anyone(small_femur_model):
    """The distribution of a patient of whom nothing is known."""
    return small_femur_model.condition()


@pytest.fixture(scope="session")
def true_measurements(small_femur_model, new_femur, tmp_path_factory):
    """Of the new femur's whole surface."""
    path = tmp_path_factory.mktemp("whole") / "femur.ply"
    write_mesh(path, new_femur.mesh)
    return surrogate_ssm.measure(small_femur_model, path)[0].measurements
