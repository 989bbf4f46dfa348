"""A series of meshes as a Slicer sequence: a zip of a small scene and the meshes' files."""

import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree.ElementTree import Element, SubElement, tostring

from surrogate_ssm.arrays import Floats
from surrogate_ssm.geometry.mesh import Mesh
from surrogate_ssm.io.disk import replacing
from surrogate_ssm.io.meshes.files import write_mesh

Frame = tuple[float | str, Mesh, Mapping[str, Floats]]
"""An index value, a mesh, and values at its vertices."""


def write_sequence(
    path: Path, frames: Iterable[Frame], index: str, unit: str, comment: str
) -> None:
    """A ``.seq.mrb`` file, which Slicer plays once it is dropped there."""
    scene, entries, kind = Element("MRML", version="Slicer4.4.0"), [], "numeric"
    with (
        replacing(path) as temporary,
        TemporaryDirectory() as scratch,
        zipfile.ZipFile(temporary, "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        file = Path(scratch, "frame.vtk")
        for number, (value, mesh, scalars) in enumerate(frames, 1):
            write_mesh(file, mesh, scalars=scalars, comment=comment)
            archive.write(file, f"sequence/Data/{number}.vtk")
            node, storage = f"vtkMRMLModelNode{number}", f"vtkMRMLModelStorageNode{number}"
            SubElement(scene, "Model", id=node, name="frame", references=f"storage:{storage};")
            SubElement(
                scene,
                "ModelStorage",
                id=storage,
                fileName=f"Data/{number}.vtk",
                coordinateSystem="LPS",
            )
            entries.append(f"{node}:{index_text(value)}")
            kind = "text" if isinstance(value, str) else kind
        SubElement(
            scene,
            "Sequence",
            id="vtkMRMLSequenceNodeSequenceIndex",
            singletonTag="SequenceIndex",
            indexName=index,
            indexUnit=unit,
            indexType=kind,
            numericIndexValueTolerance="0",
            indexValues=";".join(entries),
        )
        archive.writestr("sequence/sequence.mrml", tostring(scene, "utf-8", xml_declaration=True))


def index_text(value: float | str) -> str:
    """Slicer separates a sequence's entries with semicolons, and does not escape them."""
    return value.replace(";", ",") if isinstance(value, str) else f"{value:.7g}"
