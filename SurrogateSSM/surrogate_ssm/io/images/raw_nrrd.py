"""An image as uncompressed NRRD, straight from its own memory."""

from pathlib import Path

from surrogate_ssm.geometry.volume import Volume
from surrogate_ssm.io.disk import replacing


def write_raw_nrrd(path: Path, volume: Volume) -> None:
    """For handing an image to another process. SimpleITK would copy the voxels first."""
    voxels, grid = volume.voxels, volume.index_to_lps
    *axes, origin = (str(tuple(each.tolist())) for each in (*grid.linear.T, grid.translation))
    kind = {"float32": "float", "float64": "double"}.get(voxels.dtype.name, voxels.dtype.name)
    header = [
        "NRRD0004",
        f"type: {kind}",
        "dimension: 3",
        "space: left-posterior-superior",
        f"sizes: {' '.join(map(str, volume.size))}",
        f"space directions: {' '.join(each.replace(' ', '') for each in axes)}",
        f"space origin: {origin.replace(' ', '')}",
        f"endian: {'big' if voxels.dtype.str[0] == '>' else 'little'}",
        "encoding: raw",
    ]
    with replacing(path) as temporary, temporary.open("wb") as file:
        file.write("\n".join([*header, "", ""]).encode())
        for section in voxels:
            file.write(section.tobytes())
