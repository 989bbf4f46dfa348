"""The scriptable logic: nodes in, nodes out, and one file for each section of the panel."""

import slicer

from SurrogateSSMLib.logic.measurements import MeasurementLogic
from SurrogateSSMLib.logic.patient import PatientLogic
from SurrogateSSMLib.logic.reconstructing import ReconstructingLogic
from SurrogateSSMLib.logic.validating import ValidatingLogic
from SurrogateSSMLib.scene.patient.fit_inputs import INPUT_ROLES
from SurrogateSSMLib.scene.results.fitted import hide_segmentations


class SurrogateSSMLogic(ReconstructingLogic, ValidatingLogic, MeasurementLogic, PatientLogic):
    """One shape model and one patient, both kept in the scene and saved with it.

    All instances share that state. A mistake raises `surrogate_ssm.InputError` and changes nothing.
    Nodes are in RAS, as everywhere in Slicer; the arrays of the library's objects are in LPS.
    """

    def newPatient(self) -> None:
        """Forget the values, the fit's inputs and points, and the results. Segments are hidden."""
        with slicer.util.NodeModify(self.getParameterNode()):
            self.forgetValues()
            self.place(None)
            self.setFitInputs(**dict.fromkeys([*INPUT_ROLES, "segment", "side"]))
            self.clearPoints()
            self.clearResults()
            hide_segmentations(self._outputs())
