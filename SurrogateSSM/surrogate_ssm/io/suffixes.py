"""The file name endings of surfaces and images."""

from pathlib import Path

MESH_SUFFIXES = (".ply", ".stl", ".obj", ".vtk", ".vtp")
IMAGE_SUFFIXES = (".nii", ".nii.gz", ".seg.nrrd", ".nrrd", ".nhdr", ".mha", ".mhd")


def suffix_of(path: Path) -> str:
    """The longest of these endings that the name has, in lower case, or an empty string."""
    name = path.name.lower()
    return max(filter(name.endswith, MESH_SUFFIXES + IMAGE_SUFFIXES), key=len, default="")
