import numpy as np
import SimpleITK as sitk

import surrogate_ssm
from surrogate_ssm.fitting.data import PatientData
from surrogate_ssm.fitting.fit import fit_patient
from surrogate_ssm.geometry.surfaces.locator import Locator
from surrogate_ssm.geometry.volume import Volume
from surrogate_ssm.io.images.files import read_volume
from surrogate_ssm.io.meshes.files import read_mesh


def test_a_real_ct_is_segmented_from_five_clicks(real_femur_model, data, tmp_path):
    folder = data / "real-ct"
    fit = surrogate_ssm.fit(
        real_femur_model,
        points=folder / "clicks.csv",
        image=folder / "hfvalid-002.nii.gz",
        out=tmp_path,
    )
    ours, theirs = (
        sitk.GetArrayFromImage(sitk.ReadImage(file))
        for file in (tmp_path / "labels.nii.gz", folder / "hfvalid-002-sparse-reference.nii.gz")
    )
    ours, theirs = ours[theirs != 255] > 0, theirs[theirs != 255] > 0
    assert (fit.trusted, fit.side, fit.predicted) == (True, "right", [])
    assert 2 * np.sum(ours & theirs) / (ours.sum() + theirs.sum()) > 0.93


def test_a_real_fragment_becomes_a_whole_femur(real_femur_model, data):
    file = data / "basel-fragments" / "fragment_0.ply"
    fit = surrogate_ssm.fit(real_femur_model, surface=file, side="right")
    assert Locator(fit.mesh).closest(read_mesh(file).vertices[::5]).distances.mean() < 0.5
    assert 350 < fit.measurements["femur_length"] < 550
    assert fit.share_seen < 0.95


def test_a_real_mri_is_trusted_and_its_negative_is_not(data):
    folder = data / "hippocampus-msd"
    *training, new = sorted((folder / "labels").glob("*.nii.gz"))[:13]
    model = surrogate_ssm.build(training, labels=[1, 2], images=folder / "images", vertices=800)
    image = read_volume(folder / "images" / new.name)
    negative = Volume(-image.voxels.astype(float), image.index_to_lps)
    assert fit_patient(model.condition(), PatientData(images=[image])).trusted
    assert "contrast" in fit_patient(model.condition(), PatientData(images=[negative])).reasons[0]
