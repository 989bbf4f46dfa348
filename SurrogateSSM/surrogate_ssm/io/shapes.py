"""Shapes given as surface files or label maps."""

from collections.abc import Sequence
from pathlib import Path

from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.io.meshes import read_mesh
from surrogate_ssm.io.suffixes import IMAGE_SUFFIXES, MESH_SUFFIXES, suffix_of

_ACCEPTED = f"surfaces ({', '.join(MESH_SUFFIXES)}) or label maps ({', '.join(IMAGE_SUFFIXES)})"


def shape_id(path: Path) -> str:
    """The file's name without its ending, such as ``.ply``, ``.nii.gz`` or ``.seg.nrrd``."""
    suffix = suffix_of(path)
    return path.name[: -len(suffix)] if suffix else path.stem


def find_shapes(paths: Sequence[Path]) -> list[Path]:
    """The files named, and the shape files directly in the folders named, sorted and each once."""
    return sorted({file for path in paths for file in _shapes_at(path)})


def read_shape(path: Path, labels: Sequence[int] = (), segments: Sequence[str] = ()) -> Mesh:
    """A mesh as it is in its file, or the surface of what is chosen in a label map, in LPS."""
    if _checked_suffix(path) in MESH_SUFFIXES:
        return read_mesh(path)

    from surrogate_ssm.geometry.labelmap import surface_of
    from surrogate_ssm.io.images import read_mask

    mask = read_mask(path, labels, segments)
    try:
        return surface_of(mask)
    except InputError as error:
        raise InputError(f"{path}: {error} Check the segmentation.") from error


def _checked_suffix(path: Path) -> str:
    if not (suffix := suffix_of(path)):
        raise InputError(f"{path} is not a shape file. Give {_ACCEPTED}.")
    return suffix


def _shapes_at(path: Path) -> list[Path]:
    try:
        entries = list(path.iterdir())
    except NotADirectoryError:
        _checked_suffix(path)
        return [path]
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    visible = (entry for entry in entries if not entry.name.startswith("."))
    if not (files := [entry for entry in visible if suffix_of(entry) and not entry.is_dir()]):
        raise InputError(f"The folder {path} holds no shapes. Give one with {_ACCEPTED}.")
    return files
