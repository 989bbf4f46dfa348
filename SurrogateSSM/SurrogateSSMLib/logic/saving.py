"""The model's own file, which keeps the training set's IDs out of a saved scene."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import slicer

from surrogate_ssm.errors import InputError
from surrogate_ssm.io.models.ssm import save
from surrogate_ssm.workflows.convert import convert
from surrogate_ssm.workflows.inputs import AnyPath
from SurrogateSSMLib.logic.revising import RevisingLogic
from SurrogateSSMLib.scene.merging import RESCUED
from SurrogateSSMLib.scene.model.origins import Origins
from SurrogateSSMLib.scene.model.store import StoredModel
from SurrogateSSMLib.scene.patient.state import State
from SurrogateSSMLib.scene.stored import UNSAVED


class SavingLogic(RevisingLogic):
    """A write that fails leaves an existing file as it was."""

    def saveModel(self, path: AnyPath) -> None:
        """Write the scene's model to a ``.ssm`` file, which then holds the IDs for the scene."""
        save(self._model(), path)
        self._saved_to(Path(path))

    def exportModel(
        self, path: AnyPath, *, share: bool = False, conditional: bool = False
    ) -> Sequence[str]:
        """Write it as ``surrogate-ssm convert`` does, and say what the file lacks.

        With ``conditional`` it is the model of the shapes that remain, given the patient's values.
        """
        model, file, path = self._model(), self._stored().file, Path(path)
        source = self.getDistribution() if conditional else model
        written = convert(source, path, share=share, overwrite=True)
        if not (share or conditional) and path.suffix.lower() == ".ssm":
            self._saved_to(path)
        elif file and file.identities and file.path.resolve() == path.resolve():
            self._store_anew(StoredModel(model))  # only the scene has the IDs from here on
        return [each for each in written.warnings if each not in model.warnings]

    def getIDsPlace(self) -> Literal["file", "missing", "scene"] | None:
        """Where the training set's IDs are kept, if the model has any.

        It is "missing" if the file is not at hand. The shapes and people are then numbered.
        """
        if (stored := self._stored()).file:
            return "missing" if stored.lacks_ids else "file"
        return "scene" if stored.model.training.records else None

    def findModelFile(self, path: AnyPath) -> None:
        """Take the IDs from the model's file, which has moved. All else stays as it is."""
        if not ((stored := self._stored()).file and stored.lacks_ids):
            raise InputError("The scene's model lacks no IDs. Use loadModel to replace it.")
        if (found := stored.file.found_at(Path(path).absolute())) is None:
            raise InputError(
                f"{path} does not hold this model's training shapes. "
                f"Its file was {stored.file.path}."
            )
        self._store_anew(stored.with_file(found))

    def getNotices(self) -> list[str]:
        """What happened to the model or the entries when a scene was opened."""
        parameters, model = self.getParameterNode(), self.getModel()
        impossible = State.read(parameters).impossible(model) if model else {}
        notices = [f"{n} cannot be {x:g}, so it counts as unknown." for n, x in impossible.items()]
        entries = parameters.GetNodeReference(UNSAVED)
        return [*filter(None, [entries and entries.GetParameter(RESCUED), *notices])]

    def _saved_to(self, path: Path) -> None:
        """A copy that has only pseudonyms does not take the place of the model's own file."""
        if not (stored := self._stored()).lacks_ids:
            self._store_anew(StoredModel.in_file(stored.model, path))

    def _store_anew(self, stored: StoredModel) -> None:
        """The same model with another file. Nodes that name a training shape go."""
        parameters, origins = self.getParameterNode(), self._origins_node()
        with slicer.util.NodeModify(parameters):
            self.showTrainingShape(None)
            self._store.write(parameters, stored)
            Origins.move(origins, self._origins_node())
