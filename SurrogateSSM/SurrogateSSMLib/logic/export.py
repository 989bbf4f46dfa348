"""Writing results to files."""

from __future__ import annotations

from surrogate_ssm.io.model_file import save
from surrogate_ssm.workflows.sources import AnyPath
from SurrogateSSMLib.logic.base import LogicBase


class ExportLogic(LogicBase):
    """The last step of the work."""

    def saveModel(self, path: AnyPath) -> None:
        """Write the scene's model to a ``.ssm`` file."""
        save(self._model(), path)
