"""Reading a table node as the library's table of text, and filling one."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import isnan

import slicer
from vtkmodules.vtkCommonCore import vtkAbstractArray, vtkDoubleArray, vtkStringArray

from surrogate_ssm.diagnostics import Diagnostic
from surrogate_ssm.io.cells import readings
from surrogate_ssm.io.tables.files import Table
from SurrogateSSMLib.scene.nodes.kinds import require


def read_table(node: slicer.vtkMRMLTableNode) -> tuple[Table, list[Diagnostic]]:
    """Read a table node without its empty rows, and warn of doubtful columns.

    A numeric column cannot hold an empty cell. Slicer stores the column's null value there, so
    that, and NaN, are blanks. With no null value Slicer stores 0, which only earns a warning.
    """
    require(node, "vtkMRMLTableNode", "a table node")
    source = f"the table '{node.GetName()}'"
    header, columns, warnings = [], [], []
    for array in map(node.GetTable().GetColumn, range(node.GetNumberOfColumns())):
        name = array.GetName() or ""
        if array.GetNumberOfComponents() > 1:
            warnings.append(
                Diagnostic(
                    "columns_left_out",
                    f"The column '{name}' of {source} holds vectors, and was left out.",
                )
            )
            continue
        unit, null = node.GetColumnUnitLabel(name), node.GetColumnNullValue(name)
        cells = _cells(array, null)
        header.append(f"{name} ({unit})" if unit and not name.endswith((")", "]")) else name)
        columns.append(cells)
        if array.IsNumeric() and not null and "0" in cells and len({*cells} - {""}) > 2:
            warnings.append(
                Diagnostic(
                    "zeros_as_values",
                    f"The zeros in the column '{name}' of {source} were taken as values. If they "
                    "are empty cells, set the column's null value to 0 in the Tables module.",
                )
            )
    rows = tuple(row for row in zip(*columns, strict=True) if any(map(str.strip, row)))
    return Table(source, tuple(header), rows), warnings


def write_table(
    node: slicer.vtkMRMLTableNode, columns: Mapping[str, Sequence[str] | Sequence[float]]
) -> None:
    """Make these columns of text or numbers the node's only ones, and lock it."""
    with slicer.util.NodeModify(node):
        node.RemoveAllColumns()
        for name, cells in columns.items():
            text = any(isinstance(cell, str) for cell in cells)
            array = vtkStringArray() if text else vtkDoubleArray()
            array.SetName(name)
            for cell in cells:
                array.InsertNextValue(cell)
            node.AddColumn(array)
        node.SetUseColumnTitleAsColumnHeader(True)
        node.SetLocked(True)


def _cells(array: vtkAbstractArray, null: str) -> list[str]:
    rows = range(array.GetNumberOfTuples())
    if not array.IsNumeric():
        texts = (array.GetVariantValue(row).ToString() for row in rows)
        return ["" if text == null else text for text in texts]
    digits = 7 if array.IsA("vtkFloatArray") else 15
    blanks = {f"{value:.{digits}g}" for value in readings(null).values()}
    texts = ("" if isnan(value) else f"{value:.{digits}g}" for value in map(array.GetTuple1, rows))
    return ["" if text in blanks else text for text in texts]
