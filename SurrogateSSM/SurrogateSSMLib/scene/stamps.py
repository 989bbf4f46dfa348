"""What a shape in the scene says of itself, if it comes from a model. See `io.stamps`.

A mesh carries its stamp as field data, so that a clone or a frame of a sequence has it too.
"""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import slicer
from vtkmodules.vtkCommonCore import vtkStringArray
from vtkmodules.vtkCommonDataModel import vtkDataSet

from surrogate_ssm.errors import InputError
from surrogate_ssm.io.stamps import Stamp, parse_stamp, read_stamp
from SurrogateSSMLib.scene.outputs import is_trusted

PREDICTED = Stamp("predicted", trusted=True, synthetic=False)
"""Of a shape that has no results of its own, and so cannot be measured."""

_ARRAY = "SurrogateSSM.Stamp"


def put_stamp(data: vtkDataSet, stamp: Stamp) -> None:
    """In place of any that it has."""
    array = vtkStringArray()
    array.SetName(_ARRAY)
    array.InsertNextValue(stamp.comment)
    data.GetFieldData().AddArray(array)


def stamp_of_mesh(node: slicer.vtkMRMLModelNode) -> Stamp | None:
    """Its own, or that of the file that it was loaded from."""
    stamp = stamp_in(node.GetMesh()) or stamp_of_file(node)
    return stamp and replace(stamp, trusted=stamp.trusted and is_trusted(node))


def stamp_in(data: vtkDataSet | None) -> Stamp | None:
    """What `put_stamp` wrote."""
    array = None if data is None else data.GetFieldData().GetAbstractArray(_ARRAY)
    return None if array is None else parse_stamp(array.GetValue(0))


def stamp_of_file(node: slicer.vtkMRMLStorableNode) -> Stamp | None:
    """Slicer drops the header of a file that it loads."""
    storage = node.GetStorageNode()
    if storage is None or not storage.GetFileName():
        return None
    try:
        return read_stamp(Path(storage.GetFullNameFromFileName()))
    except InputError:  # we write no file that only Slicer can read
        return None
