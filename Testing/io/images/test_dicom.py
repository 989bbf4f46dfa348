import shutil
import tracemalloc
from pathlib import Path

import numpy as np
import pydicom
import pytest
import SimpleITK as sitk

from dicom_files import along_z, write_enhanced, write_slices
from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.itk import from_itk
from surrogate_ssm.io.images.dicom import UNSEEN
from surrogate_ssm.io.images.files import read_volume, read_volumes

SAMPLES = Path(pydicom.__file__).parent / "data" / "test_files"
either_kind = pytest.mark.parametrize("write", [write_slices, write_enhanced])


@pytest.fixture(autouse=True)
def _nothing_is_printed(capfd):
    yield
    assert capfd.readouterr() == ("", "")


def column(volume):
    return volume.voxels[:, 0, 0].tolist()


@either_kind
def test_a_tilted_gantry_shears_the_grid(tmp_path, write):
    origins = [(3, 4 + 0.5 * k, 2 * k) for k in range(6)]
    folder = write(tmp_path / "Données brutes", origins[::-1], name="fémur")
    (folder / "notes.txt").write_text("notes")
    volume = read_volume(folder)
    assert np.allclose(volume.index_to_lps(np.outer(range(6), [0, 0, 1])), origins)
    assert np.allclose(volume.spacing[:2], [0.5, 0.7])
    assert column(volume) == [0, 20, 40, 60, 80, 100]
    assert volume.warnings == ()


@either_kind
def test_uneven_slices_are_resampled_where_they_lie(tmp_path, write):
    volume = read_volume(write(tmp_path, along_z(-2, -1, 0, 3, 6, 7.5, 9)))
    assert np.allclose(volume.index_to_lps.matrix[2], [0, 0, 1, -2])
    assert column(volume) == list(range(-20, 91, 10))
    assert "lie 1 to 3 mm apart" in volume.warnings[0]


@pytest.mark.parametrize("shift", [0, 0.01, 0.2, -0.3, -3.7])
def test_where_two_runs_meet_the_grid_stays_as_coarse_as_they_are(tmp_path, shift):
    run = np.arange(0, 20, 2.0)
    volume = read_volume(write_slices(tmp_path, along_z(*run, *(run + 18 + shift))))
    heights = volume.index_to_lps(np.outer(range(volume.size[2]), [0, 0, 1]))[:, 2]
    assert volume.spacing[2] == pytest.approx(2, abs=0.1)
    assert np.allclose(column(volume), 10 * heights, atol=2)


@either_kind
@pytest.mark.parametrize(
    ("origins", "message"),
    [
        (along_z(0, 1, 2, 300, 301), "gap of 298.0 mm"),
        (along_z(0, 0, 1, 1), "one position"),
        ([(0, 0, 0), (0, 0, 1), (9, 0, 2), (9, 0, 3)], "shifted"),
        (along_z(0), "2D"),
    ],
)
def test_slices_that_make_no_stack_are_refused(tmp_path, write, origins, message):
    with pytest.raises(InputError, match=message):
        read_volume(write(tmp_path, origins))


def test_a_series_of_too_many_voxels_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("surrogate_ssm.io.images.checks.MOST_VOXELS", 89)
    with pytest.raises(InputError, match="more than 89 voxels"):
        read_volume(write_slices(tmp_path, along_z(0, 1, 2)))


def test_an_enhanced_file_may_be_named_itself(tmp_path):
    assert column(read_volume(write_enhanced(tmp_path, along_z(0, 1)) / "bone.dcm")) == [0, 10]


@pytest.fixture
def export(tmp_path):
    """A disc with a localiser, a dose report, a viewer and one scan."""
    study = tmp_path / "DICOM" / "PA1" / "ST1"
    write_slices(study / "SE1", along_z(0, 1), name="scout", ImageType=["A", "B", "LOCALIZER"])
    write_slices(study / "SE2", along_z(0, 2, 4), number=2, name="Hip bone")
    write_slices(study / "SE9", along_z(0, 0), number=999, name="dose", ImagePositionPatient=None)
    shutil.copy(SAMPLES / "test-SR.dcm", study / "SE2")
    shutil.copy(SAMPLES / "dicomdirtests" / "DICOMDIR", tmp_path)
    (tmp_path / "viewer.exe").write_bytes(b"MZ" * 500)
    return tmp_path


def test_the_only_volume_of_an_export_is_used(export):
    volume = read_volume(export)
    assert (column(volume), volume.warnings) == ([0, 20, 40], ())


def test_several_volumes_are_listed_and_chosen_from(export):
    write_enhanced(export, along_z(5, 6, 7, 8), number=10, name="knee")
    listing = r"(?s)`series`.*\n  1: CT scout \(no volume.*\n  2: CT Hip bone \(3 slices.*\n  10: "
    for wrong in (None, "1", "ankle"):
        with pytest.raises(InputError, match=listing):
            read_volume(export, wrong)
    for name in ("2", "hip  BONE", "1.2.3.2"):
        assert column(read_volume(export, name)) == [0, 20, 40]
    assert [each.size[2] for each in read_volumes([export], ["10", "2"])] == [4, 3]
    assert [each.size[2] for each in read_volumes([export, export], ["10"])] == [4, 4]
    with pytest.raises(InputError, match="once for each of the 3"):
        read_volumes([export] * 3, ["10", "2"])
    with pytest.raises(InputError, match="chooses from DICOM"):
        read_volumes([export / "ct.nrrd"], ["2"])


def test_the_phases_of_one_series_are_chosen_from(tmp_path):
    for phase in (1, 2):
        pixels = np.full((3, 5, 6), phase, np.int16)
        write_slices(tmp_path / f"{phase}", along_z(0, 1, 2), pixels, AcquisitionNumber=phase)
    with pytest.raises(InputError, match=r"(?s)2 volumes.*1\.1: .*1\.2: "):
        read_volume(tmp_path)
    assert column(read_volume(tmp_path, "1.2")) == [2, 2, 2]


@pytest.mark.parametrize(
    ("heights", "tags"),
    [
        ((4, 6, 8, 10), {"AcquisitionNumber": 1}),
        ((0, 2, 4), {"AcquisitionNumber": 3}),
        ((5, 7, 9), {"AcquisitionNumber": 1}),
        (range(1, 20, 2), {"AcquisitionNumber": 2, "FrameOfReferenceUID": "1.2"}),
        (range(1, 20, 2), {"AcquisitionNumber": 2, "PatientID": "B"}),
    ],
)
def test_two_scans_under_one_series_uid_are_not_mixed(tmp_path, heights, tags):
    write_slices(tmp_path, along_z(*range(0, 20, 2)), AcquisitionNumber=2)
    write_slices(tmp_path / "b", along_z(*heights), np.ones((len(heights), 5, 6), np.int16), **tags)
    with pytest.raises(InputError, match="2 volumes"):
        read_volume(tmp_path)
    assert column(read_volume(tmp_path, "1.1")) == [*range(0, 200, 20)]


@pytest.mark.parametrize("runs", [[(0, 2, 4, 6), (1, 3, 5)], [(0, 1, 2, 3), (3, 4, 5, 6)]])
def test_acquisitions_that_interleave_or_follow_each_other_are_one_volume(tmp_path, runs):
    for number, run in enumerate(runs):
        write_slices(tmp_path / f"{number}", along_z(*run), AcquisitionNumber=number)
    assert column(read_volume(tmp_path)) == [*range(0, 70, 10)]


def test_a_frame_of_reference_for_each_slice_is_an_anonymisers(tmp_path):
    for z in range(3):
        write_slices(tmp_path / f"{z}", along_z(z), FrameOfReferenceUID=f"1.{z}")
    assert column(read_volume(tmp_path)) == [0, 10, 20]


def test_an_empty_file_among_slices_with_hexadecimal_names_is_named(tmp_path):
    files = [*write_slices(tmp_path, along_z(0, 1)).iterdir()]
    for file, name in zip(files, ["01A2B3C5", "039DB5B7"], strict=True):
        file.rename(tmp_path / name)
    (tmp_path / "LOCKFILE").touch()
    assert column(read_volume(tmp_path)) == [0, 10]
    (tmp_path / "F590D3AE").touch()
    with pytest.raises(InputError, match="F590D3AE is damaged"):
        read_volume(tmp_path)


def test_an_odd_image_in_a_series_is_named(tmp_path):
    write_slices(tmp_path, along_z(0, 1, 2))
    write_slices(tmp_path, along_z(9), name="plan", ImageOrientationPatient=[1, 0, 0, 0, 0, -1])
    volume = read_volume(tmp_path)
    assert column(volume) == [0, 10, 20]
    assert "left out: plan0.dcm" in volume.warnings[0]


def test_a_slice_that_is_cut_short_anywhere_is_named(tmp_path):
    last = write_slices(tmp_path, along_z(0, 1, 2)) / "bone14.dcm"
    content = last.read_bytes()
    for size in range(0, len(content), 7):
        last.write_bytes(content[:size])
        with pytest.raises(InputError, match=r"bone14\.dcm is damaged"):
            read_volume(tmp_path)


@either_kind
def test_damage_gives_our_error_or_a_valid_volume(tmp_path, write):
    path = min(write(tmp_path, along_z(0, 1, 2)).iterdir())
    content, rng = np.fromfile(path, np.uint8), np.random.default_rng(0)
    refused = 0
    for _ in range(100):
        damaged = content.copy()
        damaged[rng.integers(128, len(content), size=2)] = rng.integers(256)
        damaged.tofile(path)
        try:
            volume = read_volume(tmp_path)
        except InputError:
            refused += 1
            continue
        assert min(volume.size) > 1
        assert np.isfinite(volume.index_to_lps.matrix).all()
    assert 0 < refused < 100
    content.tofile(path)
    assert column(read_volume(tmp_path)) == [0, 10, 20]


@pytest.mark.parametrize(
    "name",
    ["RLE", "jp2klossless", "jpeg_ls_lossless", "bigendian", "implicit"],
)
def test_compressed_pixels_are_rescaled_like_plain_ones(tmp_path, name):
    for z in range(2):
        data = pydicom.dcmread(SAMPLES / f"MR_small_{name}.dcm")
        data.update({"ImagePositionPatient": [0, 0, z], "SpacingBetweenSlices": -1})
        data.update({"RescaleSlope": z + 0.5, "RescaleIntercept": -7})
        data.save_as(tmp_path / f"{z}.dcm")
    plain = pydicom.dcmread(SAMPLES / "MR_small.dcm").pixel_array
    assert np.array_equal(read_volume(tmp_path).voxels, [0.5 * plain - 7, 1.5 * plain - 7])


def test_values_beyond_int16_and_spare_bits(tmp_path):
    pixels = np.ones((3, 5, 6), np.uint16) * np.array([1, 0x8002, 0xFFFF], np.uint16)[:, None, None]
    write_slices(tmp_path, along_z(0, 1, 2), pixels)
    assert column(read_volume(tmp_path)) == [1, 0x8002, 0xFFFF]
    write_slices(tmp_path, along_z(0, 1, 2), pixels.view(np.int16), BitsStored=12, HighBit=11)
    assert column(read_volume(tmp_path)) == [1, 2, -1]


def test_padding_is_not_blended_nor_found_inside_the_scan(tmp_path):
    pixels = np.full((4, 5, 6), 900, np.int16)
    pixels[3, 0], pixels[:, 2, 2] = 0, 0
    for file in write_slices(tmp_path, along_z(0, 1, 2, 5), pixels).iterdir():
        data = pydicom.dcmread(file)
        data.add_new("PixelPaddingValue", "SS", 0)
        data.save_as(file)
    volume = read_volume(tmp_path)
    assert column(volume) == [900] * 3 + [UNSEEN] * 3
    assert not volume.voxels[:, 2, 2].any()


def test_a_series_is_held_once(tmp_path):
    write_slices(tmp_path, along_z(*range(60)), np.zeros((60, 256, 256), np.int16))
    tracemalloc.start()
    size = read_volume(tmp_path).voxels.nbytes
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert size == 2 * 60 * 256**2
    assert peak < 1.5 * size


@pytest.mark.parametrize(
    ("name", "pixel", "slices", "gap"),
    [
        ("enhanced-up", 0.388672, 10, 2),
        ("enhanced-rounded", 0.388672, 10, 0.625),
        ("enhanced-uneven", 0.388672, 30, 1),
        ("enhanced-interleaved", 0.388672, 10, 2),
        ("spacing-between-negative", 0.661468, 10, 2),
        ("spacing-between-zero", 0.661468, 10, 2),
        ("same-file-twice", 0.661468, 10, 2),
        ("overlap-one-slice", 0.661468, 8, 2),
        ("junction-0.01", 0.661468, 8, 2),
        ("rounded-2dec", 0.661468, 20, 0.625),
    ],
)
def test_the_grid_of_an_awkward_series(faults, name, pixel, slices, gap):
    volume = read_volume(faults / "dicom" / name)
    assert volume.size == (32, 32, slices)
    assert np.allclose(volume.index_to_lps.linear, np.diag([pixel, pixel, gap]), atol=2e-3)
    assert np.allclose(volume.index_to_lps.translation, [-10, -20, 0])
    assert bool(volume.warnings) == (name == "enhanced-uneven")


def test_a_plain_series_reads_as_in_itk(faults):
    folder = faults / "dicom" / "plain"
    ours, theirs = read_volume(folder), from_itk(sitk.ReadImage(sorted(folder.iterdir())))
    assert np.array_equal(ours.voxels, theirs.voxels)
    assert np.allclose(ours.index_to_lps.matrix, theirs.index_to_lps.matrix)


def test_enhanced_frames_keep_their_own_tilt_and_rescaling(faults):
    plain, tilted, sloped = (
        read_volume(faults / "dicom" / f"enhanced-{name}") for name in ("up", "tilt", "slopes")
    )
    sine, cosine = np.sin(np.radians(15)), np.cos(np.radians(15))
    axes = [[0.388672, 0, 0], [0, 0.388672 * cosine, 0], [0, -0.388672 * sine, 2]]
    assert np.allclose(tilted.index_to_lps.linear, axes, atol=1e-4)
    slopes = np.arange(1, 11)[:, None, None]
    assert np.array_equal(sloped.voxels + 1024, slopes * (plain.voxels + 1024))


@pytest.mark.parametrize("name", ["padding", "padding-unsigned"])
def test_padding_is_unseen(faults, name):
    stored = pydicom.dcmread(faults / "dicom" / "padding" / "IM0000").pixel_array
    expected = np.where(stored == -2000, UNSEEN, stored - 1024)
    assert (read_volume(faults / "dicom" / name).voxels == expected).all()


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("enhanced-two-phases", "one position"),
        ("no-spacing", "no Pixel Spacing"),
        ("truncated-last", "IM0009 is damaged or cut short"),
    ],
)
def test_what_a_series_lacks_is_named(faults, name, message):
    with pytest.raises(InputError, match=message):
        read_volume(faults / "dicom" / name)
