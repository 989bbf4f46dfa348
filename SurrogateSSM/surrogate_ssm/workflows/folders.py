"""What the commands' outputs have in common."""

import re
from collections.abc import Iterable
from pathlib import Path

from surrogate_ssm.anatomy.side import Side
from surrogate_ssm.arrays import Floats
from surrogate_ssm.errors import InputError
from surrogate_ssm.io.atomic import check_writable
from surrogate_ssm.io.meshes import write_mesh
from surrogate_ssm.model.shape_model import ShapeModel

FROM_SYNTHETIC, UNTRUSTED = "from a synthetic model", "not trusted"


def provenance(model: ShapeModel, trusted: bool = True) -> str:
    """The comment in the header of a mesh that comes from a model."""
    remarks = ["SurrogateSSM"]
    if model.synthetic:
        remarks.append(FROM_SYNTHETIC)
    if not trusted:
        remarks.append(UNTRUSTED)
    return ", ".join(remarks)


def write_shape(
    model: ShapeModel, side: Side | None, folder: Path, name: str, shape: Floats, **scalars: Floats
) -> None:
    """One of a model's shapes, (v, 3), as of that side, with any values at its vertices."""
    mesh = model.mean_mesh.with_vertices(shape).transformed(model.to_side(side))
    write_mesh(folder / name, mesh, scalars=scalars, comment=provenance(model))


def check_outputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuse, before the work, files that cannot be written or that would replace an input."""
    taken = {path.resolve() for path in inputs}
    for path in outputs:
        if path.resolve() in taken:
            raise InputError(f"Writing {path} would replace an input. Choose another --out.")
        check_writable(path)


def own_files(folder: Path, own: re.Pattern[str]) -> list[Path]:
    """Those that an earlier run may have written, by their names."""
    return [file for file in folder.glob("*") if own.fullmatch(file.name) and file.is_file()]


def clear_own_files(folder: Path, own: re.Pattern[str]) -> None:
    """Remove what an earlier run wrote and this one might not, so that the two do not mix."""
    for file in own_files(folder, own):
        file.unlink()
