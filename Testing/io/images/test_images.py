import gzip
import os
import struct
from types import SimpleNamespace

import numpy as np
import pytest
import SimpleITK as sitk
from scipy.spatial.transform import Rotation

from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.affine import MIRROR, RAS_TO_LPS, Affine
from surrogate_ssm.geometry.itk import from_itk
from surrogate_ssm.geometry.volume import Volume
from surrogate_ssm.io.images import itk_files
from surrogate_ssm.io.images.files import read_mask, read_volume, write_volume
from surrogate_ssm.io.shapes import read_shape

WRITTEN = [".nii", ".nii.gz", ".nrrd", ".mha"]
GRID = Affine(np.array([[0.6, 0.8, 0], [0.8, -0.6, 0], [0, 0, 1]]) * [1, 2, 3], np.r_[5.0, -6, 7])
NOISE = Volume(np.random.default_rng(0).integers(1, 200, (8, 20, 30), np.int16), GRID)


@pytest.fixture(autouse=True)
def _nothing_is_printed(capfd):
    yield
    assert capfd.readouterr() == ("", "")


def saved(path, volume=NOISE):
    write_volume(path, volume)
    return path


def assert_same(a, b):
    assert np.array_equal(a.voxels, b.voxels)
    assert np.allclose(a.index_to_lps.matrix, b.index_to_lps.matrix, atol=1e-5)


def label_map(folder, *slices):
    """A file whose slices each hold one value."""
    voxels = np.ones((len(slices), 4, 4), np.uint8) * np.array(slices, np.uint8)[:, None, None]
    return saved(folder / "labels.nrrd", Volume(voxels, GRID))


@pytest.mark.parametrize("suffix", WRITTEN)
def test_a_round_trip_under_any_name(tmp_path, suffix):
    path = saved(tmp_path / "Données brutes" / f"fémur 1{suffix}")
    assert_same(from_itk(sitk.ReadImage(path)), NOISE)
    for spelling in (suffix, suffix.title(), suffix.upper()):
        path = path.rename(path.with_name(f"fémur 1{spelling}"))
        assert_same(read_volume(path), NOISE)
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("suffix", [".mhd", ".nhdr"])
def test_a_header_beside_its_voxels(tmp_path, suffix):
    sitk.WriteImage(sitk.ReadImage(saved(tmp_path / "a.nrrd")), tmp_path / f"b{suffix}")
    assert_same(read_volume(tmp_path / f"b{suffix}"), NOISE)
    (tmp_path / "b.raw").write_bytes(bytes(100))
    with pytest.raises(InputError, match="cut short"):
        read_volume(tmp_path / f"b{suffix}")


@pytest.mark.parametrize("suffix", [".mhd", ".nhdr"])
def test_a_header_finds_its_voxels_under_any_name(tmp_path, suffix):
    path = tmp_path / "Données brutes" / f"fémur 1{suffix}"
    sitk.WriteImage(sitk.ReadImage(saved(path.with_name("a.nrrd"))), path)
    assert_same(read_volume(path.rename(path.with_suffix(suffix.upper()))), NOISE)


@pytest.mark.parametrize("suffix", WRITTEN)
def test_thick_oblique_slices_give_the_surface_in_its_place(tmp_path, suffix):
    axes = Rotation.from_rotvec([0.3, -0.5, 0.2]).as_matrix() * [1.5, -1.5, 5]
    grid = Affine(axes, np.r_[40.0, -60, 700])
    centre = grid(np.r_[16.0, 16, 5])
    places = grid(np.moveaxis(np.indices((11, 33, 33))[::-1], 0, -1))
    ball = Volume(np.linalg.norm(places - centre, axis=-1) < 20, grid)
    surface = read_shape(saved(tmp_path / f"ball{suffix}", ball))
    assert np.allclose(surface.centre, centre, atol=0.2)
    assert np.abs(np.linalg.norm(surface.vertices - centre, axis=1) - 20).mean() < 0.7


def test_overlapping_layers_in_ras_are_chosen_by_name(tmp_path):
    layers = np.zeros((4, 2, 2, 2), np.uint8)
    layers[:2, ..., 0], layers[3, ..., 0], layers[1:3, ..., 1] = 1, 2, 1
    header = (
        "NRRD0004\ntype: uchar\ndimension: 4\nspace: right-anterior-superior\nsizes: 2 2 2 4\n"
        "space directions: none (1,0,0) (0,1,0) (0,0,3)\nkinds: list domain domain domain\n"
        "encoding: raw\nspace origin: (5,6,7)\n"
    )
    segments = {"Fémur droit": (0, 1, [0, 1]), "tibia": (0, 2, [3]), "nail": (1, 1, [1, 2])}
    for n, (name, (layer, label, _)) in enumerate(segments.items()):
        header += f"Segment{n}_Name:={name}\nSegment{n}_Layer:={layer}\n"
        header += f"Segment{n}_LabelValue:={label}\n"
    path = tmp_path / "côté 1.SEG.NRRD"
    path.write_bytes(f"{header}\n".encode() + layers.tobytes())
    for name, (*_, slices) in segments.items():
        mask = read_mask(path, segments=[name])
        assert np.flatnonzero(mask.voxels[:, 0, 0]).tolist() == slices
        assert np.allclose(mask.index_to_lps(np.ones(3)), [-6, -7, 10])
    assert read_mask(path, segments=list(segments)).voxels.all()


@pytest.mark.parametrize("suffix", WRITTEN)
def test_damage_gives_our_error_or_a_valid_volume(tmp_path, suffix):
    path = saved(tmp_path / f"ct{suffix}", Volume(NOISE.voxels[:3, :4, :5], GRID))
    content, rng = np.fromfile(path, np.uint8), np.random.default_rng(0)
    refused = 0
    for _ in range(100):
        damaged = content.copy()
        damaged[rng.integers(len(content), size=2)] = rng.choice([rng.integers(256), *b"9-\0\xff"])
        damaged.tofile(path)
        try:
            volume = read_volume(path)
        except InputError:
            refused += 1
            continue
        assert min(volume.size) > 1
        assert np.isfinite(volume.index_to_lps.matrix).all()
        assert np.linalg.det(volume.index_to_lps.linear)
    assert 0 < refused < 100
    content.tofile(path)
    assert np.array_equal(read_volume(path).voxels, NOISE.voxels[:3, :4, :5])


def test_a_negative_number_of_dimensions_is_refused(tmp_path):
    path = saved(tmp_path / "a.mha")
    path.write_bytes(path.read_bytes().replace(b"NDims = 3", b"NDims = -3"))
    with pytest.raises(InputError, match="no valid MetaImage header"):
        read_volume(path)


def test_a_rescaled_nifti_reads_as_in_itk(tmp_path):
    path = saved(tmp_path / "ct.nii")
    content = bytearray(path.read_bytes())
    struct.pack_into("<2f", content, 112, 0.5, -1024)
    path.write_bytes(content)
    assert read_volume(path).voxels.max() < -900
    assert_same(read_volume(path), from_itk(sitk.ReadImage(path)))


def test_real_nifti_files_read_as_in_itk(data):
    names = ["totalseg-example-ct/ct", "hippocampus-msd/images/hippocampus_003"]
    for path in (data / f"{name}.nii.gz" for name in [*names, "totalseg-femur-labelmaps/s0327"]):
        assert_same(read_volume(path), from_itk(sitk.ReadImage(path)))


@pytest.mark.parametrize("suffix", WRITTEN)
@pytest.mark.parametrize("share", [0, 0.02, 0.5, 0.97])
def test_a_file_cut_short_is_refused(tmp_path, suffix, share):
    path = saved(tmp_path / f"ct{suffix}")
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(InputError, match=path.name):
        read_volume(path)


@pytest.mark.parametrize("suffix", WRITTEN)
def test_a_write_that_is_silently_cut_short_keeps_the_old_file(tmp_path, monkeypatch, suffix):
    path, write = saved(tmp_path / f"ct{suffix}"), sitk.WriteImage

    def cut_short(image, name, **options):
        write(image, name, **options)
        os.truncate(name, 2000)

    monkeypatch.setattr(sitk, "WriteImage", cut_short)
    with pytest.raises(InputError, match="disk"):
        write_volume(path, Volume(NOISE.voxels + 1, GRID))
    assert_same(read_volume(path), NOISE)


def test_a_nifti_with_a_wrong_checksum_is_refused(tmp_path):
    content = gzip.compress(saved(tmp_path / "ct.nii").read_bytes())
    (tmp_path / "ct.nii.gz").write_bytes(content[:-8] + bytes(4) + content[-4:])
    with pytest.raises(InputError, match="damaged"):
        read_volume(tmp_path / "ct.nii.gz")


@pytest.mark.parametrize("suffix", WRITTEN)
@pytest.mark.parametrize(
    ("image", "message"),
    [
        (sitk.Image([4, 4], sitk.sitkInt16), "2D"),
        (sitk.Image([4, 4, 4, 2], sitk.sitkInt16), "4D"),
        (sitk.Image([4, 4, 4], sitk.sitkVectorUInt8, 3), "3 values"),
    ],
)
def test_only_3d_images_are_read(tmp_path, suffix, image, message):
    sitk.WriteImage(image, tmp_path / f"a{suffix}")
    with pytest.raises(InputError, match=message):
        read_volume(tmp_path / f"a{suffix}")


@pytest.mark.parametrize("suffix", WRITTEN)
def test_a_single_frame_is_3d(tmp_path, suffix):
    sitk.WriteImage(sitk.Image([4, 5, 6, 1], sitk.sitkInt16), tmp_path / f"a{suffix}")
    assert read_volume(tmp_path / f"a{suffix}").size == (4, 5, 6)


def test_wrong_paths(tmp_path):
    (tmp_path / "notes.txt").write_text("notes")
    for name, message in {"a.nii": "No such file", "notes.txt": "no image", "": "no DICOM"}.items():
        with pytest.raises(InputError, match=message):
            read_volume(tmp_path / name)
    for name in ("a.png", "notes.txt/a.nrrd"):
        with pytest.raises(InputError, match="Cannot write"):
            write_volume(tmp_path / name, NOISE)


def test_a_sheared_grid_is_written_as_nrrd(tmp_path):
    volume = Volume(NOISE.voxels, GRID @ Affine(np.array([[1, 0, 0], [0, 1, 0.3], [0, 0, 1]])))
    assert_same(read_volume(saved(tmp_path / "ct.nrrd", volume)), volume)
    with pytest.raises(InputError, match="sheared"):
        write_volume(tmp_path / "ct.nii.gz", volume)


def nifti(folder, qform=1, sform=1, rows=None, unit=2):
    """`NOISE` with these codes, and with an sform that is multiplied by ``rows`` in LPS."""
    content = bytearray(saved(folder / "a.nii").read_bytes())
    struct.pack_into("<2h", content, 252, qform, sform)
    struct.pack_into("<12f", content, 280, *(RAS_TO_LPS @ (rows or GRID)).matrix[:3].ravel())
    content[123] = unit
    (folder / "a.nii").write_bytes(content)
    return read_volume(folder / "a.nii")


MOVED = Affine(translation=np.r_[30.0, 0, 40]) @ GRID
SHEARED = Affine(np.array([[1, 0, 0], [0, 1, 0.1], [0, 0, 1]])) @ GRID


@pytest.mark.parametrize(
    ("qform", "sform", "rows", "expected", "warning"),
    [
        (1, 0, MOVED, GRID, ""),
        (0, 2, SHEARED, SHEARED, ""),
        (1, 2, GRID, GRID, ""),
        (1, 1, SHEARED, SHEARED, "the sform was used"),
        (1, 2, SHEARED, SHEARED, "the sform was used"),
        (1, 1, MOVED, MOVED, "50 mm; the sform was used"),
        (1, 2, MOVED, GRID, "50 mm; the qform was used"),
        (1, 4, SHEARED, GRID, "the qform was used"),
        (0, 0, GRID, Affine(np.diag([1, 2, 3])), "no orientation"),
    ],
)
def test_the_form_that_places_a_nifti(tmp_path, qform, sform, rows, expected, warning):
    volume = nifti(tmp_path, qform, sform, rows)
    assert_same(volume, Volume(NOISE.voxels, expected))
    assert [warning in each for each in volume.warnings] == [True] * bool(warning)


def test_forms_that_disagree_on_the_side_are_refused(tmp_path):
    with pytest.raises(InputError, match="left and right"):
        nifti(tmp_path, rows=MIRROR @ GRID)


def test_a_disagreeing_sform_is_named(faults):
    path = faults / "images" / "q1s2.nii"
    assert_same(read_volume(path), from_itk(sitk.ReadImage(path)))
    assert "qform and sform disagree by up to 86.6 mm" in read_volume(path).warnings[0]


@pytest.mark.parametrize(("unit", "factor"), [(0, 1), (1, 1000), (3 + 8, 0.001)])
def test_a_nifti_is_read_in_its_unit(tmp_path, unit, factor):
    grid = nifti(tmp_path, unit=unit).index_to_lps
    assert np.allclose(grid.matrix[:3] / factor, GRID.matrix[:3], atol=1e-5)


def test_nan_in_a_nifti_stays_unseen(tmp_path):
    voxels = np.where(NOISE.voxels > 100, np.nan, NOISE.voxels)
    read = read_volume(saved(tmp_path / "a.nii.gz", Volume(voxels, GRID)))
    assert np.array_equal(read.voxels, voxels, equal_nan=True)


def nrrd(folder, *fields):
    header = ["NRRD0005", "type: uchar", "dimension: 3", "sizes: 2 2 2", "encoding: raw", *fields]
    (folder / "a.nrrd").write_bytes("\n".join([*header, "", "12345678"]).encode())
    return read_volume(folder / "a.nrrd").index_to_lps


AXES = ("space directions: (0,1,0) (2, 0, 0) (0,0,3)", "space origin: (10,20,30)")


@pytest.mark.parametrize(
    ("space", "signs"),
    [
        ("LPS", (1, 1, 1)),
        ("RAS", (-1, -1, 1)),
        ("LAS", (1, -1, 1)),
        ("left-anterior-superior", (1, -1, 1)),
    ],
)
@pytest.mark.parametrize(
    ("unit", "factor"), [("mm", 1), ("µm", 0.001), ("microns", 0.001), ("cm", 10), ("m", 1000)]
)
def test_a_nrrd_is_read_in_its_space_and_unit(tmp_path, space, signs, unit, factor):
    grid = nrrd(tmp_path, f"space: {space}", *AXES, "space units:" + f' "{unit}"' * 3)
    assert np.allclose(grid(np.r_[1.0, 1, 1]) / factor, np.multiply(signs, [12, 21, 33]))


def test_the_units_of_a_nrrd_with_bare_spacings(tmp_path):
    assert np.allclose(
        nrrd(tmp_path, "spacings: 1 2 3", 'units: "cm" "cm" "cm"').linear, np.diag([10, 20, 30])
    )
    with pytest.raises(InputError, match="'ft', is no known length"):
        nrrd(tmp_path, "spacings: 1 2 3", 'units: "ft" "ft" "ft"')


def test_left_anterior_superior_space(faults):
    grid = read_volume(faults / "images" / "las.nrrd").index_to_lps
    assert np.allclose(grid.matrix[:3], np.c_[np.diag([-0.5, -0.7, 2]), [10, -20, 30]])


def test_on_windows_itk_opens_files_in_a_utf8_locale(tmp_path, monkeypatch):
    locales, seen = ["English_United States.1252"], []

    def setlocale(_, name=None):
        locales.extend(filter(None, [name]))
        return locales[-1]

    def spying(function):
        return lambda *arguments, **options: (
            seen.append(locales[-1]) or function(*arguments, **options)
        )

    monkeypatch.setattr(itk_files, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(itk_files, "locale", SimpleNamespace(setlocale=setlocale, LC_CTYPE=0))
    monkeypatch.setattr(sitk, "WriteImage", spying(sitk.WriteImage))
    monkeypatch.setattr(sitk.ImageFileReader, "Execute", spying(sitk.ImageFileReader.Execute))
    assert_same(read_volume(saved(tmp_path / "Zoë.nrrd")), NOISE)
    assert seen == [".UTF-8"] * 3
    assert locales[-1] == locales[0]


@pytest.mark.parametrize(
    ("slices", "labels", "expected"),
    [
        ((0, 255, 0, 255), (), [1, 3]),
        ((0, 1, 2, 0), (1, 2), [1, 2]),
        ((1, 0, 2, 3), (3,), [3]),
        ((1, 0, 2, 3), (1, 3, 3), [0, 3]),
    ],
)
def test_labels_are_chosen(tmp_path, slices, labels, expected):
    mask = read_mask(label_map(tmp_path, *slices), labels).voxels
    assert mask.dtype == bool
    assert np.flatnonzero(mask[:, 0, 0]).tolist() == expected


@pytest.mark.parametrize(
    ("slices", "choice", "message"),
    [
        ((1, 0, 2, 3), {}, "3 labels.*`labels` from 1, 2, 3"),
        ((0, 1, 2, 0), {}, "2 labels.*`labels` from 1, 2"),
        ((1, 0, 2), {"labels": (1, 300)}, "no label 300.*from 1, 2"),
        ((0, 0), {}, "empty"),
        ((0, 1), {"segments": ("femur",)}, "no named segments"),
    ],
)
def test_a_wrong_choice_is_explained(tmp_path, slices, choice, message):
    with pytest.raises(InputError, match=f"labels.nrrd.*{message}"):
        read_mask(label_map(tmp_path, *slices), **choice)


@pytest.mark.parametrize("voxels", [NOISE.voxels, (NOISE.voxels > 99) / 2], ids=["noise", "halves"])
def test_grey_levels_are_no_labels(tmp_path, voxels):
    with pytest.raises(InputError, match="grey levels"):
        read_mask(saved(tmp_path / "ct.nrrd", Volume(voxels, GRID)), [1])


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("totalseg-example-ct/ct", "grey levels"),
        ("hippocampus-msd/images/hippocampus_001", "grey levels"),
        ("totalseg-example-ct/femur_labels", "`labels` from 1, 2"),
    ],
)
def test_real_files_that_are_not_one_structure(data, name, message):
    with pytest.raises(InputError, match=message):
        read_mask(data / f"{name}.nii.gz")


@pytest.mark.parametrize("name", ["Segmentation", "SegmentationOverlapping"])
def test_segments_of_public_files_are_chosen(data, name):
    path = data / "formats" / "seg" / f"{name}.seg.nrrd"
    lungs = read_mask(path, segments=["left lung", "right lung"])
    assert_same(lungs, read_mask(path, [5, 6]))
    for choice in ({}, {"segments": ["femur"]}, {"labels": [9]}):
        with pytest.raises(InputError, match="`segments` from 'ribs', 'cervical"):
            read_mask(path, **choice)


def test_a_label_in_two_layers_is_ambiguous(data):
    with pytest.raises(InputError, match="2 of its segments have label 1"):
        read_mask(data / "formats" / "seg" / "SegmentationOverlapping.seg.nrrd", [1])
