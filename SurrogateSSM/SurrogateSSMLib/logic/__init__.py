"""The scriptable logic: nodes in, nodes out, and one file for each section of the panel."""

from SurrogateSSMLib.logic.export import ExportLogic
from SurrogateSSMLib.logic.measurements import MeasurementLogic
from SurrogateSSMLib.logic.model import ModelLogic
from SurrogateSSMLib.logic.patient import PatientLogic


class SurrogateSSMLogic(ModelLogic, MeasurementLogic, PatientLogic, ExportLogic):
    """One shape model and one patient, both kept in the scene and saved with it.

    All instances share that state. A mistake raises `surrogate_ssm.InputError` and changes nothing.
    Nodes are in RAS, as everywhere in Slicer; the arrays of the library's objects are in LPS.
    """
