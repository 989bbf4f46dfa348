"""Shapes given as surface files, label maps or point sets: finding, naming and reading them."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from glob import glob
from pathlib import Path

from surrogate_ssm.errors import InputError
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.geometry.volume import Volume
from surrogate_ssm.io import suffixes
from surrogate_ssm.io.disk import unreadable
from surrogate_ssm.io.ids import identify, parse_side
from surrogate_ssm.io.meshes.files import read_mesh
from surrogate_ssm.io.points.sets import read_point_sets
from surrogate_ssm.io.suffixes import IMAGE_SUFFIXES, MESH_SUFFIXES, POINT_SET_SUFFIXES, suffix_of
from surrogate_ssm.wording import listed

_ACCEPTED = (
    f"surfaces ({', '.join(MESH_SUFFIXES)}), label maps ({', '.join(IMAGE_SUFFIXES)}) "
    "or point sets (.particles, .mrk.json, .fcsv, .tps, .csv)"
)
_SOLIDS = (*MESH_SUFFIXES, *IMAGE_SUFFIXES)
_POINTS = (
    *([each] for each in suffixes.PARTICLE_SUFFIXES),
    suffixes.MARKUP_SUFFIXES,
    suffixes.TPS_SUFFIXES,
)
_DEPTH = 3  # p01/visit1/segmentations/femur.nii.gz


def read_shape(path: Path, labels: Sequence[int] = (), segments: Sequence[str] = ()) -> Mesh:
    """A mesh or points as in their file, or the surface of what is chosen in a label map."""
    if (suffix := checked_suffix(path)) in MESH_SUFFIXES:
        return read_mesh(path)
    if suffix in POINT_SET_SUFFIXES:
        first, *others = read_point_sets(path)
        if others:
            raise InputError(f"{path} holds the points of several shapes. Keep one shape's rows.")
        return Mesh(first.positions)

    from surrogate_ssm.io.images.files import read_mask

    return surface_of_mask(read_mask(path, labels, segments), str(path))


def surface_of_mask(mask: Volume, origin: str) -> Mesh:
    """Mend a segmentation, and make its surface. ``origin`` names it in messages."""
    from surrogate_ssm.geometry.masks.labelmap import surface_of
    from surrogate_ssm.geometry.masks.repair import mended

    try:
        if mask.voxels.all():
            raise InputError("Every voxel is labelled, so its shape is the image's box.")
        return surface_of(mended(mask))
    except InputError as error:
        raise InputError(f"{origin}: {error} Check the segmentation.") from error


def find_shapes(paths: Sequence[Path], besides: Collection[Path] = ()) -> list[Path]:
    """The files named, and the shapes in the folders named, sorted and each once.

    A path may be a pattern with ``*``. The files ``besides`` are known to be something else.
    """
    others = {path.resolve() for path in besides}
    matched = [each for path in paths for each in matching(path)]
    return sorted({file for path in matched for file in _shapes_at(path, others)})


def shape_id(path: Path) -> str:
    """The file's name without its ending, such as ``.ply``, ``.nii.gz`` or ``_local.particles``."""
    suffix = suffix_of(path)
    return path.name[: -len(suffix)] if suffix else path.stem


def shape_ids(files: Sequence[Path]) -> list[str]:
    """The files' names. Where those repeat, their folders say whose they are, or of which side."""
    names = [*map(shape_id, files)]
    if _distinct(names):
        return names
    folders = [file.absolute().parent.parts for file in files]
    common = set(folders[0]).intersection(*folders)
    telling = [[part for part in own if part not in common] for own in folders]
    sides = (identify(name).side or "" for name in names)
    by_folder = [_joined(*own, side[:1].upper()) for own, side in zip(telling, sides, strict=True)]
    by_side = [_joined(n, *filter(parse_side, own)) for n, own in zip(names, telling, strict=True)]
    if _distinct(by_side):
        return by_side
    _check_one_organ(files)
    return by_folder if _distinct(by_folder) else names


def checked_suffix(path: Path) -> str:
    """The file's ending, which must be a shape's."""
    if not (suffix := suffix_of(path)):
        raise InputError(f"{path} is not a shape file. Give {_ACCEPTED}.")
    return suffix


def _check_one_organ(files: Sequence[Path]) -> None:
    """Refuse folders that each hold the same several names, as whole-body segmenters leave them."""
    folders: dict[str, set[Path]] = {}
    for file in files:
        folders.setdefault(identify(shape_id(file)).person.casefold(), set()).add(file.parent)
    organs = sorted(name for name, own in folders.items() if len(own) > 1)
    if max(Counter(folder for name in organs for folder in folders[name]).values(), default=0) < 2:
        return
    first = min(file for file in files if identify(shape_id(file)).person.casefold() == organs[0])
    parts = zip(*(folder.parts for folder in folders[organs[0]]), strict=False)
    pattern = Path(*(each[0] if len({*each}) == 1 else "*" for each in parts), first.name)
    raise InputError(
        f"Several folders each hold {listed(organs)}. If those are organs, choose one by a "
        f"pattern such as '{pattern}'. If they are people, give each a name of its own."
    )


def _distinct(ids: Sequence[str]) -> bool:
    return all(ids) and len(set(map(str.casefold, ids))) == len(ids)


def _joined(*words: str) -> str:
    return "_".join(filter(None, words))


def matching(path: Path) -> list[Path]:
    """Expand a pattern with ``*``. Windows and the panel have no shell that would."""
    if "*" not in str(path) or path.exists():
        return [path]
    if not (found := glob(str(path).replace("[", "[[]"))):  # noqa: PTH207 (it may be absolute)
        raise InputError(f"No file matches {path}. Check the pattern.")
    return [*map(Path, found)]


def _shapes_at(path: Path, others: Collection[Path]) -> list[Path]:
    """The first kind of file that a folder has: directly in it, or else further down."""
    if path.is_file():
        checked_suffix(path)
        return [path]
    levels = [[f for f in level if f.resolve() not in others] for level in _levels(path)]
    kinds = (_SOLIDS, *_POINTS, _commonest_plain(levels))
    for kind in kinds:
        if direct := _of_kind(levels[0], kind):
            return direct
        if below := [file for level in levels[1:] for file in _of_kind(level, kind)]:
            # A person's folder often holds their scan beside their segmentation.
            return _of_kind(below, (".seg.nrrd", *MESH_SUFFIXES)) or below
    raise InputError(f"The folder {path} holds no shapes. Give one with {_ACCEPTED}.")


def _levels(folder: Path) -> Iterator[list[Path]]:
    """The visible files at each depth. Below surfaces or label maps, nothing is looked for."""
    folders = [folder]
    for _ in range(_DEPTH + 1):
        try:
            entries = [e for each in folders for e in each.iterdir() if not e.name.startswith(".")]
        except OSError as error:
            raise unreadable(error.filename, error) from error
        files = [entry for entry in entries if not entry.is_dir()]
        yield files
        ends = {file.parent for file in _of_kind(files, _SOLIDS)}
        folders = [entry for entry in entries if entry.is_dir() and entry.parent not in ends]


def _of_kind(files: Sequence[Path], kind: Collection[str]) -> list[Path]:
    return [file for file in files if suffix_of(file) in kind]


def _commonest_plain(levels: Sequence[Sequence[Path]]) -> list[str]:
    """The commonest ending among text files. A lone table or note is no set of shapes."""
    files = (file for level in levels for file in _of_kind(level, suffixes.PLAIN_SUFFIXES))
    return [suffix for suffix, count in Counter(map(suffix_of, files)).most_common(1) if count > 1]
